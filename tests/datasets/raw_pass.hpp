#pragma once

#include "tests/core/data/passes.hpp"
#include "vega/raw_input.hpp"

namespace vega::test {

/// The samples that a model trained on `data` is given for `path`, with its recipe saved and read again.
inline std::vector<std::vector<float>> read_raw(const DataSource& data, const std::filesystem::path& path) {
  RawInput input(factory(), parse_json(to_json(data.input_recipe())),
                 {.path = path, .batch_size = 2, .threads = 2});
  const std::int64_t width = element_count(input.inputs()[0].shape);
  std::vector<std::vector<float>> samples;
  for (RawBatch raw; input.next(raw);) {
    for (std::int64_t row = 0; row < raw.batch.size; ++row) {
      const auto sample = raw.batch.inputs[0].as<float>().subspan(row * width, width);
      samples.emplace_back(sample.begin(), sample.end());
    }
  }
  return samples;
}

}  // namespace vega::test
