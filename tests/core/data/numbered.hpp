#pragma once

#include <atomic>
#include <functional>
#include <set>

#include "tests/core/data/passes.hpp"
#include "vega/dataset.hpp"

namespace vega::test {

/// Each sample's input is its index, plus a million for the validation split and two for the test split.
class Numbered final : public Dataset {
 public:
  struct Params {
    std::int64_t count = 100;
    std::int64_t own_val = 0;
    std::vector<std::int64_t> cycle{0, 1};
    std::int64_t run = 1;

    void describe(Schema& s) {
      s.field("count", count, "Training samples.");
      s.field("own_val", own_val, "Validation samples.");
      s.field("cycle", cycle, "The labels, which repeat.").alias("labels");
      s.field("run", run, "How many neighbours share a label.");
    }
  };

  explicit Numbered(Params params) : params_(std::move(params)) {}

  [[nodiscard]] Signature signature() const override {
    return {.inputs = {{"number", DType::f32, {1}}, {"negative", DType::i64, {2}}}, .outputs = 10};
  }
  [[nodiscard]] std::int64_t size(Split split) const override {
    if (split == Split::test) return 11;
    return split == Split::train ? params_.count : params_.own_val;
  }
  void load() override {
    if (on_load) on_load();
  }
  void read(Split split, std::int64_t index, const Sample& sample) const override {
    sample.input()[0] = static_cast<float>(index + (1'000'000 * static_cast<int>(split)));
    sample.input<std::int64_t>(1)[1] = -index;
    sample.set_label(params_.cycle[index / params_.run % params_.cycle.size()]);
  }

  static inline std::function<void()> on_load;

 private:
  Params params_;
};

inline const ClassFactory& with_numbered() {
  static const ClassFactory classes = [] {
    ClassFactory made = ClassFactory::standard();
    Registry registry;
    registry.add<Dataset, Numbered>("Numbered", "");
    made.add(std::move(registry), "the test");
    return made;
  }();
  return classes;
}

/// Takes what stands under `common`.
class NumberedSource : public OpenSource {
 public:
  explicit NumberedSource(const std::string& common, const DataOptions& options = {})
      : OpenSource("{type: Numbered, common: {" + common + "}}", options, with_numbered()) {}

  [[nodiscard]] std::vector<int> numbers(Split split, const StreamOptions& options = {}) const {
    std::vector<int> all;
    for (const auto& input : read_pass(*this, split, options).inputs)
      all.push_back(static_cast<int>(input[0]));
    return all;
  }
  [[nodiscard]] std::set<int> members(Split split) const {
    const std::vector<int> all = numbers(split, {.keep_last = true});
    std::set<int> distinct(all.begin(), all.end());
    EXPECT_EQ(std::ssize(all), size(split));
    EXPECT_EQ(std::ssize(distinct), size(split));
    return distinct;
  }
};

}  // namespace vega::test
