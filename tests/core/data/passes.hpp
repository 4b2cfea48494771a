#pragma once

#include <vector>

#include "tests/support/support.hpp"
#include "vega/data_source.hpp"

namespace vega::test {

/// All that one stream gave.
struct Pass {
  std::vector<std::int64_t> batch_sizes;
  /// The first input of each sample.
  std::vector<std::vector<float>> inputs;
  /// The label, or the first value to predict.
  std::vector<double> targets;
  bool operator==(const Pass&) const = default;
};

inline Pass read_pass(const DataSource& data, Split split, const StreamOptions& options = {}) {
  Pass pass;
  const std::int64_t width = element_count(data.signature().inputs[0].shape);
  const bool labelled = data.signature().task == Task::classification;
  const auto stream = data.stream(split, options);
  while (Batch* batch = stream->next()) {
    pass.batch_sizes.push_back(batch->size);
    for (std::int64_t row = 0; row < batch->size; ++row) {
      const auto input = batch->inputs[0].as<float>().subspan(row * width, width);
      pass.inputs.emplace_back(input.begin(), input.end());
      pass.targets.push_back(labelled ? static_cast<double>(batch->targets.as<std::int64_t>()[row])
                                      : batch->targets.as<float>()[row * data.signature().outputs]);
    }
  }
  EXPECT_EQ(stream->batch_count(), std::ssize(pass.batch_sizes));
  return pass;
}

/// A source that is open, with a cache of its own.
class OpenSource : public DataSource {
 public:
  explicit OpenSource(const std::string& section, const DataOptions& options = {},
                      const ClassFactory& classes = factory())
      : DataSource(classes, yaml(section), options) {
    open(cache_.path());
  }

 private:
  TempFolder cache_;
};

}  // namespace vega::test
