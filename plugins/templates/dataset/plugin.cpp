#include <algorithm>
#include <fstream>

#include "vega/dataset.hpp"
#include "vega/plugin.hpp"

namespace {

/// Forecasting: a sample is a window of a series, and its target is the value that follows.
class Windows final : public vega::Dataset {
 public:
  struct Params {
    std::filesystem::path file;
    int window = 12;
    double test_share = 0.2;
    void describe(vega::Schema& s) {
      s.field("data_path", file, "A text file with one number on each line.").required().existing();
      s.field("window", window, "The values that a forecast sees.").at_least(1);
      s.field("test_share", test_share, "The latest windows are the test split.").at_least(0).below(1);
    }
  };

  explicit Windows(Params params) : params_(std::move(params)) {
    std::ifstream text(params_.file);
    for (float value = 0; text >> value;) series_.push_back(value);
    if (!text.eof()) throw vega::ParameterError("data_path", "value {} is not a number", series_.size() + 1);
    const std::int64_t windows = std::ssize(series_) - params_.window;
    if (windows < 2) throw vega::ParameterError("window", "the series has only {} values", series_.size());
    test_size_ = static_cast<std::int64_t>(params_.test_share * static_cast<double>(windows));
    train_size_ = windows - test_size_;
  }

  [[nodiscard]] vega::Signature signature() const override {
    return {.inputs = {{.name = "window", .shape = {params_.window}}},
            .task = vega::Task::regression,
            .outputs = 1};
  }
  [[nodiscard]] std::int64_t size(vega::Split split) const override {
    if (split == vega::Split::val) return 0;
    return split == vega::Split::train ? train_size_ : test_size_;
  }
  void read(vega::Split split, std::int64_t index, const vega::Sample& sample) const override {
    const std::int64_t first = split == vega::Split::test ? train_size_ + index : index;
    std::copy_n(&series_[first], params_.window, sample.input().begin());
    sample.targets()[0] = series_[first + params_.window];
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {params_.file}; }
  [[nodiscard]] vega::Boundaries boundaries() const override {
    vega::Boundaries parts{.chronological = true};
    for (std::int64_t index = 0; index < train_size_; ++index) parts.starts.push_back(index);
    return parts;
  }

 private:
  Params params_;
  std::vector<float> series_;
  std::int64_t train_size_ = 0;
  std::int64_t test_size_ = 0;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Dataset, Windows>("MyClass",
                                       "Windows of a time series, each with the value that follows.");
}
