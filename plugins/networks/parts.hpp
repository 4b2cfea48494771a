#pragma once

// What the built-in networks share.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "vega/network.hpp"
#include "vega/plugin.hpp"

namespace vega::networks {

void register_connections(Registry& registry);
void register_foreign_names(Registry& registry);
void register_layers(Registry& registry);
void register_mobilenets(Registry& registry);
void register_resnets(Registry& registry);
void register_small_networks(Registry& registry);
void register_torchvision(Registry& registry);

/// So that products of widths and factors cannot overflow before the graph checks them.
constexpr double kMaxWidth = 1'000'000;
/// The most copies of a block that one parameter may ask for.
constexpr double kMaxRepeats = 1000;

constexpr op::Activation kRelu{op::Activation::Kind::relu};
constexpr op::Activation kRelu6{op::Activation::Kind::relu6};

using OptionalWidth = std::optional<std::int64_t>;

/// The network whose parameters are a `Spec`, and which `Spec::build(scope, input)` builds.
template <class Spec>
class NetworkOf final : public SimpleNetwork {
 public:
  using Params = Spec;
  explicit NetworkOf(Spec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] NodeId build_one(const Scope& scope, NodeId input) const override {
    return spec_.build(scope, input);
  }

 private:
  Spec spec_;
};

/// The same for a `Spec` whose `build` takes and gives any number of nodes.
template <class Spec>
class BranchingNetworkOf final : public Network {
 public:
  using Params = Spec;
  explicit BranchingNetworkOf(Spec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] NodeIds build(const Scope& scope, const NodeIds& inputs) const override {
    return spec_.build(scope, inputs);
  }

 private:
  Spec spec_;
};

template <class Width>
Field& width_field(Schema& s, std::string name, Width& width, std::string help) {
  return s.field(std::move(name), width, std::move(help)).at_least(1).at_most(kMaxWidth);
}

/// A number of input channels, which a config need not give, and which is checked if it does.
class InputWidth {
 public:
  void declare(Schema& s, const char* name) {
    name_ = name;
    s.field(name, width_, "Input channels. Inferred if absent, else checked.").at_least(1);
  }
  void check(const Scope& scope, NodeId input) const { scope.check_channels(input, width_, name_); }

 private:
  const char* name_ = "";
  OptionalWidth width_;
};

/// The number of outputs, under either of the names that Vega's networks have for it.
class ClassCount {
 public:
  void declare(Schema& s, const char* name, const char* alias) {
    name_ = name;
    width_field(s, name, count_, "Classes, or values to predict. By default, as the data needs.")
        .alias(alias);
    alias_ = alias;
  }
  [[nodiscard]] std::int64_t get(const Scope& scope) const {
    return scope.output_width(count_, scope.has_parameter(alias_) ? alias_ : name_);
  }

 private:
  const char* name_ = "";
  const char* alias_ = "";
  OptionalWidth count_;
};

/// A square convolution without bias, padded so that only its stride shrinks the image.
inline op::Conv same_conv(std::int64_t channels, std::int64_t kernel, std::int64_t stride = 1,
                          std::int64_t groups = 1) {
  const std::int64_t padding = (kernel - 1) / 2;
  return {.out_channels = channels,
          .kernel = {kernel, kernel},
          .stride = {stride, stride},
          .padding = {padding, padding},
          .groups = groups};
}

/// The mean of each channel, as flat features.
inline NodeId global_pool(const Scope& scope, std::string_view pool, std::string_view view, NodeId input) {
  return scope.flatten(view, scope.add(pool, op::AdaptiveAvgPool{}, input));
}

}  // namespace vega::networks
