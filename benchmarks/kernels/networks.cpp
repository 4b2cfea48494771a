#include "networks.hpp"

#include <functional>
#include <optional>

#include "vega/error.hpp"
#include "vega/rng.hpp"

namespace vega::benchmark {
namespace {

using Index = std::int64_t;
using Kind = op::Activation::Kind;

// Builds a network from its input on; each layer follows the one before.
class Sketch {
 public:
  explicit Sketch(const Shape& input) { add(op::Input{.shape = input}, {}); }

  void add(const Primitive& op, const std::vector<NodeId>& inputs) {
    tip_ = graph_.add(fmt::format("n{}", graph_.nodes().size()), op, inputs);
  }
  void add(const Primitive& op) { add(op, {tip_}); }
  [[nodiscard]] Index channels() const { return graph_.node(tip_).shape[0]; }
  [[nodiscard]] Index side() const { return graph_.node(tip_).shape[1]; }

  void conv(Index width, Index kernel, Index stride = 1, Index groups = 1, bool bias = false) {
    add(op::Conv{.out_channels = width,
                 .kernel = {kernel, kernel},
                 .stride = {stride, stride},
                 .padding = {kernel / 2, kernel / 2},
                 .groups = groups,
                 .bias = bias});
  }

  void unit(Index width, Index kernel, Index stride = 1, std::optional<Kind> activation = Kind::relu,
            Index groups = 1) {
    conv(width, kernel, stride, groups);
    add(op::BatchNorm());
    if (activation) add(op::Activation{*activation});
  }

  void residual(Index inner, Index width, Index stride, bool bottleneck, Index groups = 1) {
    NodeId skip = tip_;
    const bool projects = stride > 1 || width != channels();
    if (bottleneck) unit(inner, 1);
    unit(inner, 3, stride, Kind::relu, groups);
    unit(width, bottleneck ? 1 : 3, 1, std::nullopt);
    if (projects) {
      std::swap(skip, tip_);
      unit(width, 1, stride, std::nullopt);
    }
    add(op::Add(), {tip_, skip});
    add(op::Activation());
  }

  // With a gate it is MobileNetV3's block, and without it MobileNetV2's.
  void inverted(Index expansion, Index width, Index kernel, Index stride, bool gate = false) {
    const NodeId skip = tip_;
    const bool adds = stride == 1 && width == channels();
    const Kind activation = gate ? Kind::hswish : Kind::relu6;
    const Index hidden = channels() * expansion;
    if (expansion > 1) unit(hidden, 1, 1, activation);
    unit(hidden, kernel, stride, activation, hidden);
    if (gate) {
      const NodeId gated = tip_;
      add(op::AdaptiveAvgPool());
      conv(hidden / 4, 1);
      add(op::Activation());
      conv(hidden, 1);
      add(op::Activation{Kind::hsigmoid});
      add(op::Mul(), {gated, tip_});
    }
    unit(width, 1, 1, std::nullopt);
    if (adds) add(op::Add(), {tip_, skip});
  }

  Graph classify(bool pool = true, Index classes = 10) {
    if (pool) add(op::AdaptiveAvgPool());
    if (graph_.node(tip_).shape.size() > 1) add(op::Reshape{{element_count(graph_.node(tip_).shape)}});
    add(op::Linear{classes});
    graph_.set_outputs({tip_});
    return std::move(graph_);
  }

 private:
  Graph graph_;
  NodeId tip_ = 0;
};

// Each pair is a stage's width inside and between its blocks.
Graph small_resnet(const std::vector<op::Extent>& stages, int blocks) {
  Sketch net({3, 32, 32});
  net.unit(stages[0][1], 3);
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    for (int block = 0; block < blocks; ++block)
      net.residual(stages[stage][0], stages[stage][1], stage > 0 && block == 0 ? 2 : 1, false);
  }
  return net.classify();
}

Graph resnet50() {
  Sketch net({3, 224, 224});
  net.unit(64, 7, 2);
  net.add(op::Pool{.kernel = {3, 3}, .padding = {1, 1}});
  for (const auto [width, blocks] : {op::Extent{64, 3}, {128, 4}, {256, 6}, {512, 3}}) {
    for (int block = 0; block < blocks; ++block)
      net.residual(width, 4 * width, width > 64 && block == 0 ? 2 : 1, true);
  }
  return net.classify(true, 1000);
}

Graph simple_cnn() {
  Sketch net({3, 32, 32});
  net.conv(32, 3);
  net.add(op::Pool());
  net.unit(32, 3);
  net.unit(32, 3);
  net.add(op::Pool());
  net.conv(64, 3);
  net.add(op::Conv{.out_channels = 64, .kernel = {8, 8}});
  return net.classify(false);
}

Graph mobilenet_v2() {
  Sketch net({3, 32, 32});
  net.unit(32, 3, 1, Kind::relu6);
  for (const auto [expansion, width, repeats, stride] : {std::array{1, 16, 1, 1},
                                                         {6, 24, 2, 2},
                                                         {6, 32, 3, 2},
                                                         {6, 64, 4, 2},
                                                         {6, 96, 3, 1},
                                                         {6, 160, 3, 2},
                                                         {6, 320, 1, 1}}) {
    for (int i = 0; i < repeats; ++i) net.inverted(expansion, width, 3, i == 0 ? stride : 1);
  }
  net.unit(1280, 1, 1, Kind::relu6);
  return net.classify();
}

Graph mlp(Index features, const std::vector<Index>& hidden, double dropout = 0) {
  Sketch net({features});
  for (const Index width : hidden) {
    net.add(op::Linear{width});
    net.add(op::Activation());
    if (dropout > 0) net.add(op::Dropout{dropout});
  }
  return net.classify(false);
}

Workload random_workload(Rng rng) {
  const auto pick = [&](std::initializer_list<Index> choices) {
    return choices.begin()[rng.below(std::ssize(choices))];
  };
  const Index batch_size = pick({1, 8, 16, 32, 50, 64, 128, 256});
  const Index family = rng.below(7);
  if (family == 0) {
    std::vector<Index> hidden(rng.between(1, 4));
    for (Index& width : hidden) width = rng.between(16, 1500);
    return {mlp(rng.between(4, 1000), hidden, rng.chance(0.5) ? 0.2 : 0), batch_size};
  }
  const Index side = rng.between(8, batch_size > 64 ? 32 : 96);
  Sketch net({pick({1, 3, 3}), side, side});
  Index width = rng.between(8, 64);
  net.unit(width, pick({3, 3, 5, 7}), side > 40 ? 2 : 1);
  for (Index stage = 0, stages = rng.between(2, 4); stage < stages;
       ++stage, width = width * rng.between(12, 24) / 10) {
    for (Index block = 0, blocks = rng.between(1, 3); block < blocks; ++block) {
      const Index stride = stage > 0 && block == 0 && net.side() > 1 ? 2 : 1;
      if (family <= 2) {
        net.residual(width, family == 1 ? width : 4 * width, stride, family == 2);
      } else if (family <= 4) {
        net.inverted(rng.between(1, 6), width, pick({3, 5}), stride, family == 4);
      } else {
        if (stride > 1)
          net.add(op::Pool{.kind = rng.chance(0.7) ? op::Pool::Kind::max : op::Pool::Kind::average});
        net.conv(width, pick({1, 3, 3, 5, 7}), 1, 1, true);
        if (family == 5) net.add(op::BatchNorm());
        net.add(op::Activation());
      }
    }
  }
  return {net.classify(family < 6), batch_size};
}

const std::vector<std::pair<std::string, std::function<Workload()>>>& catalogue() {
  static const std::vector<std::pair<std::string, std::function<Workload()>>> workloads = {
      {"resnet20", [] { return Workload{small_resnet({{16, 16}, {32, 32}, {64, 64}}, 3)}; }},
      {"resnet18", [] { return Workload{small_resnet({{64, 64}, {128, 128}, {256, 256}, {512, 512}}, 2)}; }},
      {"simplecnn", [] { return Workload{simple_cnn()}; }},
      {"pruned-resnet20", [] { return Workload{small_resnet({{11, 13}, {21, 23}, {43, 45}}, 3)}; }},
      {"mobilenetv2", [] { return Workload{mobilenet_v2()}; }},
      {"mlp", [] { return Workload{mlp(32, {64, 64})}; }},
      {"resnet50", [] { return Workload{resnet50(), 16}; }},
  };
  return workloads;
}

}  // namespace

std::vector<std::string> standard_workloads() {
  std::vector<std::string> names;
  for (const auto& entry : catalogue()) names.push_back(entry.first);
  return names;
}

Workload make_workload(const std::string& name) {
  constexpr std::string_view kRandom = "random";
  if (name.starts_with(kRandom)) return random_workload(Rng(0).derive(name));
  for (const auto& [known, make] : catalogue()) {
    if (known == name) return make();
  }
  throw InputError(fmt::format("there is no workload {}{}", name, suggest(name, standard_workloads())));
}

}  // namespace vega::benchmark
