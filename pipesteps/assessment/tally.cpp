#include "pipesteps/assessment/tally.hpp"

#include <algorithm>
#include <cmath>

#include "vega/rng.hpp"

namespace vega::assessment {
namespace {

Value score(const char* name, double model, double baseline) {
  return Value::Map{{"name", name}, {"model", model}, {"baseline", baseline}};
}

class ClassTally final : public Tally {
 public:
  explicit ClassTally(const Signature& signature) : labels_(signature.labels), trained_(signature.outputs) {}

  void learn(const Batch& batch) override {
    for (const std::int64_t label : batch.targets.as<std::int64_t>().first(batch.size)) ++trained_.at(label);
  }

  void add(std::span<const float> outputs, const Batch& batch) override {
    const std::size_t width = outputs.size() / batch.size;
    for (std::int64_t row = 0; row < batch.size; ++row) {
      const auto scores = outputs.subspan(row * width, width);
      const std::int64_t actual = batch.targets.as<std::int64_t>()[row];
      ++cells_[{actual, std::ranges::max_element(scores) - scores.begin()}];
      ++support_[actual];
    }
  }

  [[nodiscard]] double error() const override {
    double recalls = 0;
    for (const auto& [label, count] : support_) recalls += hits(label) / count;
    return 1 - (recalls / static_cast<double>(support_.size()));
  }

  [[nodiscard]] Value describe() const override {
    const std::int64_t commonest = std::ranges::max_element(trained_) - trained_.begin();
    double total = 0;
    double right = 0;
    for (const auto& [label, count] : support_) {
      total += count;
      right += hits(label);
    }
    const double guessed = support_.contains(commonest) ? support_.at(commonest) : 0;
    Value::List confusion;
    for (const auto& [cell, count] : cells_)
      confusion.emplace_back(Value::List{cell.first, cell.second, count});
    return Value::Map{
        {"scores", Value::List{score("accuracy", right / total, guessed / total),
                               score("balanced accuracy", 1 - error(),
                                     guessed > 0 ? 1 / static_cast<double>(support_.size()) : 0)}},
        {"commonest", commonest},
        {"labels", Value::list_of(labels_)},
        {"confusion", std::move(confusion)}};
  }

 private:
  [[nodiscard]] double hits(std::int64_t label) const {
    const auto found = cells_.find({label, label});
    return found == cells_.end() ? 0 : static_cast<double>(found->second);
  }

  std::vector<std::string> labels_;
  std::vector<std::int64_t> trained_;
  /// By actual and predicted class, and by the actual one alone.
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> cells_;
  std::map<std::int64_t, double> support_;
};

class ValueTally final : public Tally {
 public:
  explicit ValueTally(const Signature& signature)
      : scale_(signature.target_scale), shift_(signature.target_shift), sums_(signature.outputs) {}

  void learn(const Batch& batch) override {
    for (std::size_t i = 0; i < batch.size * sums_.size(); ++i)
      sums_[i % sums_.size()] += batch.targets.as<float>()[i];
    trained_ += static_cast<double>(batch.size);
  }

  void add(std::span<const float> outputs, const Batch& batch) override {
    for (std::size_t i = 0; i < outputs.size(); ++i)
      points_.push_back({in_units(batch.targets.as<float>()[i]), in_units(outputs[i])});
  }

  [[nodiscard]] double error() const override { return std::sqrt(mean_miss(2, false)); }

  [[nodiscard]] Value describe() const override {
    constexpr std::size_t kMostPoints = 1000;
    std::vector<Point> drawn = points_;
    Rng(0).shuffle(drawn);
    drawn.resize(std::min(drawn.size(), kMostPoints));
    Value::List points;
    for (const auto& [actual, predicted] : drawn) points.emplace_back(Value::List{actual, predicted});
    return Value::Map{{"scores", Value::List{score("RMSE", error(), std::sqrt(mean_miss(2, true))),
                                             score("MAE", mean_miss(1, false), mean_miss(1, true))}},
                      {"points", std::move(points)}};
  }

 private:
  struct Point {
    double actual;
    double predicted;
  };

  [[nodiscard]] double in_units(double value) const { return (value * scale_) + shift_; }

  [[nodiscard]] double mean_miss(double power, bool of_baseline) const {
    double sum = 0;
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const double guess = of_baseline ? in_units(sums_[i % sums_.size()] / trained_) : points_[i].predicted;
      sum += std::pow(std::abs(guess - points_[i].actual), power);
    }
    return sum / static_cast<double>(points_.size());
  }

  double scale_;
  double shift_;
  /// Of each output's training targets.
  std::vector<double> sums_;
  double trained_ = 0;
  std::vector<Point> points_;
};

}  // namespace

std::unique_ptr<Tally> Tally::make(const Signature& signature) {
  if (signature.task == Task::classification) return std::make_unique<ClassTally>(signature);
  return std::make_unique<ValueTally>(signature);
}

}  // namespace vega::assessment
