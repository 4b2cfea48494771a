#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/rescale.hpp"
#include "vega/batch.hpp"
#include "vega/transform.hpp"

namespace vega {
struct Picture;
}

namespace vega::data {

/// The transforms of one input, checked and fused. Bytes that are left at the end become floats in [0, 1].
class Chain {
 public:
  /// Without `augment`, each random transform gives way to its stand-in. With `any_size`, `input` is only an
  /// example, and images go through `prepare` and `finish`.
  Chain(const ClassFactory& factory, const InputSpec& input, const Value& transforms, bool augment,
        bool any_size = false);

  [[nodiscard]] const InputSpec& output() const { return output_; }
  /// The transforms that run, as a config lists them.
  [[nodiscard]] const Value& listed() const { return listed_; }
  [[nodiscard]] bool is_empty() const { return stages_.empty(); }
  [[nodiscard]] bool is_random() const { return random_; }
  [[nodiscard]] std::size_t scratch_bytes() const { return 2 * largest_; }

  /// The chain must not be empty.
  void run(const std::byte* sample, std::byte* result, std::byte* scratch, Rng rng) const;

  /// Runs as many of the fixed stages at the front as make the picture smallest, and returns their number.
  /// One that would not come out with the chain's shape is an InputError that names `file`.
  std::size_t prepare(Picture& picture, const std::filesystem::path& file) const;
  /// Runs the stages that `prepare` has left.
  void finish(ImageIn prepared, std::size_t stages_done, std::byte* result, Rng rng) const;
  /// Chains with equal keys prepare alike, and take the same pictures.
  [[nodiscard]] std::string preparation_key() const { return to_json(shaping_); }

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

  /// What becomes of an image of another size. Absent if there are none.
  std::optional<ImageFormat> other_size_;
  /// The stages before this one give bytes, and the same each time.
  std::size_t fixed_end_ = 0;
  /// The fixed transforms at the front, and all that change the size.
  Value shaping_ = Value::List{};
};

/// The most numbers that one input of a sample may have, before or after a transform.
constexpr std::int64_t kMostSampleElements = std::int64_t{1} << 28U;

}  // namespace vega::data
