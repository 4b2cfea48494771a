#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "data/rescale.hpp"
#include "vega/batch.hpp"
#include "vega/transform.hpp"

namespace vega::data {

/// The transforms of one input, checked and fused. Bytes that are left at the end become floats in [0, 1].
class Chain {
 public:
  /// Without `augment`, each random transform gives way to its stand-in.
  Chain(const ClassFactory& factory, const InputSpec& input, const Value& transforms, bool augment);

  [[nodiscard]] const InputSpec& output() const { return output_; }
  /// The transforms that run, as a config lists them.
  [[nodiscard]] const Value& listed() const { return listed_; }
  [[nodiscard]] bool is_empty() const { return stages_.empty(); }
  [[nodiscard]] bool is_random() const { return random_; }
  [[nodiscard]] std::size_t scratch_bytes() const { return 2 * largest_; }

  /// The chain must not be empty.
  void run(const std::byte* sample, std::byte* result, std::byte* scratch, Rng rng) const;

 private:
  struct Stage {
    std::unique_ptr<Transform> transform;
    ImageFormat output;
  };

  void add(const ClassFactory& factory, const Value& entry, bool augment);
  void add_stage(std::unique_ptr<Transform> transform);
  void add_lines(const std::vector<Rescaling::Line>& lines);
  [[nodiscard]] const ImageFormat& format() const { return stages_.empty() ? input_ : stages_.back().output; }

  ImageFormat input_;
  InputSpec output_;
  Value listed_ = Value::List{};
  std::vector<Stage> stages_;
  /// The stages from this one on write straight into the batch.
  std::size_t first_direct_ = 0;
  std::size_t largest_ = 0;
  bool random_ = false;
};

/// The most numbers that one input of a sample may have, before or after a transform.
constexpr std::int64_t kMostSampleElements = std::int64_t{1} << 28U;

}  // namespace vega::data
