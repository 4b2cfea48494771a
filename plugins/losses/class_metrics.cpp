// Scores of a classifier that say more than accuracy where classes are rare or samples few.

#include "plugins/losses/class_metrics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "plugins/losses/targets.hpp"
#include "vega/metric.hpp"

namespace vega::scoring {
namespace {

/// The counts that the scores of single classes come from.
class ClassCounts : public Metric {
 public:
  explicit ClassCounts(const Context& context) : width_(context.width()), counts_(3 * width_) {
    require_task(context, Task::classification);
  }

  void add(Predictions outputs, const Batch& batch) final {
    for (std::int64_t sample = 0; sample < batch.size; ++sample) {
      const auto row = outputs[0].subspan(sample * width_, width_);
      const std::int64_t label = checked_class(batch.targets.as<std::int64_t>()[sample], width_);
      const std::int64_t guess = std::ranges::max_element(row) - row.begin();
      counts_[3 * label] += int{guess == label};
      ++counts_[(3 * label) + 1];
      ++counts_[(3 * guess) + 2];
    }
  }

  Metrics finish(Collective& ranks) final {
    ranks.sum(counts_);
    double total = 0;
    int classes = 0;
    for (std::int64_t label = 0; label < width_; ++label) {
      const double* counts = &counts_[3 * label];
      const std::optional<double> own = score(label, counts[0], counts[1], counts[2]);
      total += own.value_or(0);
      classes += int{own.has_value()};
    }
    return {{scores()[0].name, total / std::max(classes, 1)}};
  }

 private:
  /// Nothing for a class that does not count.
  [[nodiscard]] virtual std::optional<double> score(std::int64_t label, double hits, double present,
                                                    double guessed) const = 0;

  std::int64_t width_;
  /// For each class: how often it was rightly guessed, was present, and was guessed.
  std::vector<double> counts_;
};

class BalancedAccuracy final : public ClassCounts {
 public:
  using ClassCounts::ClassCounts;
  [[nodiscard]] std::vector<Objective> scores() const override { return {{"balanced_accuracy"}}; }

 private:
  [[nodiscard]] std::optional<double> score(std::int64_t /*label*/, double hits, double present,
                                            double /*guessed*/) const override {
    return present > 0 ? std::optional(hits / present) : std::nullopt;
  }
};

class F1 final : public ClassCounts {
 public:
  struct Params {
    std::string average;
    std::int64_t positive = 1;
    void describe(Schema& s) {
      s.field("average", average,
              "Score one class, or all alike. By default the first if there are two classes.")
          .one_of({"binary", "macro"});
      s.field("positive", positive, "The number of that one class, in the order of the labels.").at_least(0);
    }
  };

  F1(const Params& params, const Context& context)
      : ClassCounts(context),
        binary_(params.average.empty() ? context.signature.outputs == 2 : params.average == "binary"),
        positive_(params.positive) {
    if (binary_ && positive_ >= context.signature.outputs) {
      throw ParameterError("positive", "the classes are numbered 0 to {}", context.signature.outputs - 1);
    }
  }

  [[nodiscard]] std::vector<Objective> scores() const override { return {{"f1"}}; }

 private:
  [[nodiscard]] std::optional<double> score(std::int64_t label, double hits, double present,
                                            double guessed) const override {
    if (present + guessed == 0 || (binary_ && label != positive_)) return std::nullopt;
    return 2 * hits / (present + guessed);
  }

  bool binary_;
  std::int64_t positive_;
};

class LogLoss final : public Metric {
 public:
  explicit LogLoss(const Context& context) : width_(context.width()), from_logits_(gives_logits(context)) {
    require_task(context, Task::classification);
  }

  [[nodiscard]] std::vector<Objective> scores() const override { return {{"log_loss", false}}; }

  void add(Predictions outputs, const Batch& batch) override {
    for (std::int64_t sample = 0; sample < batch.size; ++sample) {
      const auto row = outputs[0].subspan(sample * width_, width_);
      const float own = row[checked_class(batch.targets.as<std::int64_t>()[sample], width_)];
      sums_[0] +=
          from_logits_ ? log_sum_exp(row) - own : -std::log(std::max(own, std::numeric_limits<float>::min()));
    }
    sums_[1] += batch.size;
  }

  Metrics finish(Collective& ranks) override {
    ranks.sum(sums_);
    return {{"log_loss", sums_[0] / sums_[1]}};
  }

 private:
  std::int64_t width_;
  bool from_logits_;
  /// The losses and the samples.
  std::array<double, 2> sums_{};
};

}  // namespace

void add_class_metrics(Registry& registry) {
  registry.add<Metric, BalancedAccuracy>(
      "balanced_accuracy", "The mean over the classes of the share that is classified rightly.");
  registry.add<Metric, F1>("f1", "The harmonic mean of precision and recall.", {"F1"});
  registry.add<Metric, LogLoss>("log_loss",
                                "Mean negative log-probability of the right class; lower is better.");
}

}  // namespace vega::scoring
