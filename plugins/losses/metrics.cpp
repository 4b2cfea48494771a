// Each metric keeps sums, or samples, that the ranks can pool without loss.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "plugins/losses/class_metrics.hpp"
#include "plugins/losses/targets.hpp"
#include "vega/metric.hpp"
#include "vega/plugin.hpp"

namespace vega::scoring {
namespace {

class Accuracy final : public Metric {
 public:
  struct Params {
    std::optional<std::vector<std::int64_t>> topk;
    void describe(Schema& s) {
      s.field("topk", topk, "A sample is right if its class is among the top k; by default 1 and 5.")
          .at_least(1);
    }
  };

  Accuracy(Params params, const Context& context) : width_(context.width()) {
    require_task(context, Task::classification);
    topk_ = std::move(params.topk).value_or(std::vector<std::int64_t>{1, 5});
    if (topk_.empty()) throw ParameterError("topk", "expected at least one number");
    counts_.resize(topk_.size() + 1);
  }

  [[nodiscard]] std::vector<Objective> scores() const override {
    std::vector<Objective> all{{"accuracy"}};
    if (topk_.size() == 1) return all;
    for (const std::int64_t k : topk_) all.push_back({fmt::format("accuracy_top{}", k)});
    return all;
  }

  void add(Predictions outputs, const Batch& batch) override {
    for (std::int64_t sample = 0; sample < batch.size; ++sample) {
      const float* row = &outputs[0][sample * width_];
      const std::int64_t label = checked_class(batch.targets.as<std::int64_t>()[sample], width_);
      // Among equal outputs the first wins, as in an argmax.
      std::int64_t ahead = 0;
      for (std::int64_t c = 0; c < width_; ++c) {
        ahead += int{row[c] > row[label]} | (int{row[c] == row[label]} & int{c < label});
      }
      for (std::size_t i = 0; i < topk_.size(); ++i) counts_[i] += int{ahead < topk_[i]};
    }
    counts_.back() += batch.size;
  }

  Metrics finish(Collective& ranks) override {
    ranks.sum(counts_);
    Metrics result;
    const std::vector<Objective> names = scores();
    for (std::size_t i = 0; i < names.size(); ++i) {
      result[names[i].name] = counts_[i == 0 ? 0 : i - 1] / counts_.back();
    }
    return result;
  }

 private:
  std::int64_t width_;
  std::vector<std::int64_t> topk_;
  /// The hits for each k, then the samples.
  std::vector<double> counts_;
};

/// The sums that the scores of a regression come from.
class Residuals : public Metric {
 public:
  explicit Residuals(const Context& context)
      : width_(context.width()), scale_(context.signature.target_scale), sums_((kSums * width_) + 1) {}

  void add(Predictions outputs, const Batch& batch) final {
    for (std::int64_t sample = 0; sample < batch.size; ++sample) {
      for (std::int64_t column = 0; column < width_; ++column) {
        const double target = target_value(batch, sample, column, width_);
        const double error = outputs[0][(sample * width_) + column] - target;
        double* sums = &sums_[kSums * column];
        sums[0] += error * error;
        sums[1] += target;
        sums[2] += target * target;
      }
    }
    sums_.back() += batch.size;
  }

  Metrics finish(Collective& ranks) final {
    ranks.sum(sums_);
    const double samples = sums_.back();
    double total = 0;
    for (std::int64_t column = 0; column < width_; ++column) {
      const double* sums = &sums_[kSums * column];
      const double square = sums[2] / samples;
      const double variance = square - std::pow(sums[1] / samples, 2);
      // Rounding leaves a trace of variance in a constant target.
      const double unit = scale_ * scale_;
      total += score(unit * sums[0] / samples, variance > 1e-13 * square ? unit * variance : 0);
    }
    return {{scores()[0].name, total / width_}};
  }

 private:
  static constexpr std::int64_t kSums = 3;
  /// Of one output.
  [[nodiscard]] virtual double score(double squared_error, double variance) const = 0;

  std::int64_t width_;
  double scale_;
  /// For each output its squared errors, targets and squared targets; then the samples.
  std::vector<double> sums_;
};

class MeanSquaredError final : public Residuals {
 public:
  using Residuals::Residuals;
  [[nodiscard]] std::vector<Objective> scores() const override { return {{"MSE", false}}; }

 private:
  [[nodiscard]] double score(double squared_error, double /*variance*/) const override {
    return squared_error;
  }
};

class RootMeanSquaredError final : public Residuals {
 public:
  using Residuals::Residuals;
  [[nodiscard]] std::vector<Objective> scores() const override { return {{"rmse", false}}; }

 private:
  [[nodiscard]] double score(double squared_error, double /*variance*/) const override {
    return std::sqrt(squared_error);
  }
};

class R2 : public Residuals {
 public:
  explicit R2(const Context& context) : Residuals(context) { require_task(context, Task::regression); }
  [[nodiscard]] std::vector<Objective> scores() const override { return {{"r2"}}; }

 private:
  [[nodiscard]] double score(double squared_error, double variance) const override {
    if (variance == 0) return squared_error == 0 ? 1 : 0;
    return 1 - (squared_error / variance);
  }
};

class R2Score final : public R2 {
 public:
  using R2::R2;
  [[nodiscard]] std::vector<Objective> scores() const override { return {{"r2score"}}; }
};

/// Gives every rank the values of all ranks, in their order.
std::vector<double> gather(const std::vector<double>& own, Collective& ranks) {
  std::vector<double> sizes(ranks.size());
  sizes[ranks.rank()] = own.size();
  ranks.sum(sizes);
  std::vector<double> all(static_cast<std::size_t>(std::reduce(sizes.begin(), sizes.end())));
  std::ranges::copy(own,
                    all.begin() + std::llround(std::reduce(sizes.begin(), sizes.begin() + ranks.rank())));
  ranks.sum(all);
  return all;
}

/// The chance that a positive sample outscores a negative one, a tie counting half.
double area_under_curve(const std::vector<double>& positive, std::vector<double> negative) {
  std::ranges::sort(negative);
  double wins = 0;
  for (const double score : positive) {
    const auto equal = std::ranges::equal_range(negative, score);
    wins += (equal.begin() - negative.begin()) + (equal.size() / 2.0);
  }
  return wins / positive.size() / negative.size();
}

class Auc final : public Metric {
 public:
  explicit Auc(const Context& context) : width_(context.width()), from_logits_(gives_logits(context)) {}

  [[nodiscard]] std::vector<Objective> scores() const override { return {{"auc"}}; }

  void add(Predictions outputs, const Batch& batch) override {
    for (std::int64_t sample = 0; sample < batch.size; ++sample) {
      const auto row = outputs[0].subspan(sample * width_, width_);
      const double total = from_logits_ ? log_sum_exp(row) : 0;
      for (std::int64_t column = 0; column < width_; ++column) {
        pairs_.push_back(row[column] - total);
        pairs_.push_back(target_value(batch, sample, column, width_));
      }
    }
  }

  Metrics finish(Collective& ranks) override {
    const std::vector<double> pairs = gather(pairs_, ranks);
    double total = 0;
    int columns = 0;
    for (std::int64_t column = 0; column < width_; ++column) {
      std::vector<double> positive;
      std::vector<double> negative;
      for (std::size_t i = 2 * column; i < pairs.size(); i += 2 * width_) {
        const double target = pairs[i + 1];
        if (target != 0 && target != 1)
          throw InputError(fmt::format("auc needs targets of 0 or 1, got {}", target));
        (target == 1 ? positive : negative).push_back(pairs[i]);
      }
      if (positive.empty() || negative.empty()) continue;
      total += area_under_curve(positive, std::move(negative));
      ++columns;
    }
    if (columns == 0) throw InputError("auc needs samples of two classes, but the split has only one");
    return {{"auc", total / columns}};
  }

 private:
  std::int64_t width_;
  bool from_logits_;
  /// The score and the target of each output of each sample.
  std::vector<double> pairs_;
};

}  // namespace
}  // namespace vega::scoring

VEGA_PLUGIN(registry) {
  using namespace vega::scoring;
  using vega::Metric;
  registry.add<Metric, Accuracy>("accuracy", "The share of samples that are classified rightly.");
  registry.add<Metric, MeanSquaredError>("MSE", "Mean squared error; lower is better.");
  registry.add<Metric, RootMeanSquaredError>("rmse", "Root of the mean squared error; lower is better.",
                                             {"RMSE"});
  registry.add<Metric, R2>("r2", "The share of the targets' variance that is explained.", {"R2"});
  registry.add<Metric, R2Score>("r2score", "The same as r2, under Vega's name.");
  registry.add<Metric, Auc>("auc", "Area under the ROC curve: the mean over each class against the rest.",
                            {"AUC"});
  add_class_metrics(registry);
}
