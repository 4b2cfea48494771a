#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "vega/tensor.hpp"

namespace vega {

enum class Split : std::uint8_t { train, val, test };
enum class Task : std::uint8_t { classification, regression };

struct InputSpec {
  std::string name;
  DType dtype = DType::f32;
  /// Of one sample: channels, height and width for an image, or the number of features.
  Shape shape;
  /// For integers that stand for categories: how many codes there are, over all columns together.
  std::int64_t codes = 0;
  /// Of a tensor in a `Batch` that has room for `size` samples.
  [[nodiscard]] Shape batch_shape(std::int64_t size) const {
    if (shape.size() == 3) return {size, shape[1], shape[2], shape[0]};
    Shape whole = shape;
    whole.insert(whole.begin(), size);
    return whole;
  }
  bool operator==(const InputSpec&) const = default;
};

/// What a model must take and give to fit a dataset.
struct Signature {
  std::vector<InputSpec> inputs;
  Task task = Task::classification;
  /// The number of classes, or of values to predict.
  std::int64_t outputs = 0;
  /// The names of the classes, where the data has them.
  std::vector<std::string> labels;
  /// A regression's value in the user's units is `output * target_scale + target_shift`. Batches hold their
  /// targets as the model gives them.
  double target_scale = 1;
  double target_shift = 0;
};

/// The first `size` rows of each tensor count. Images lie channels-last: sample, row, column, channel.
struct Batch {
  std::int64_t size = 0;
  std::vector<Tensor> inputs;
  /// A class index (i64) for each sample, or `Signature::outputs` values (f32).
  Tensor targets;
  /// The position of each sample in its split, from 0 to the split's size.
  std::vector<std::int64_t> samples;
};

}  // namespace vega
