// PyTorch's and Vega's losses, each with its gradient.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "plugins/losses/exponential.hpp"
#include "plugins/losses/targets.hpp"
#include "vega/class_factory.hpp"

namespace vega::scoring {
namespace {

using Gradients = std::span<const std::span<float>>;

struct Reduction {
  std::string reduction = "mean";
  void declare(Schema& s) {
    s.field("reduction", reduction, "How a batch's losses are joined.").one_of({"mean", "sum"});
  }
};

/// One weight for each output: those given, or ones.
std::vector<float> column_weights(const char* key, const std::optional<std::vector<double>>& given,
                                  const ScoringContext& context) {
  std::vector<float> weights(context.width(), 1);
  if (!given || context.graph == nullptr) return weights;
  if (given->size() != weights.size()) {
    throw ParameterError(key, "expected one number for each of the model's {} outputs, got {}",
                         weights.size(), given->size());
  }
  std::ranges::copy(*given, weights.begin());
  return weights;
}

class CrossEntropy : public Loss {
 public:
  struct Params : Reduction {
    std::optional<std::vector<double>> weight;
    std::int64_t ignore_index = -100;
    double label_smoothing = 0;
    void describe(Schema& s) {
      s.field("weight", weight, "How much each class counts.").at_least(0);
      s.field("ignore_index", ignore_index, "A class whose samples do not count.");
      s.field("label_smoothing", label_smoothing, "Share of the target that is spread over all classes.")
          .at_least(0)
          .at_most(1);
      declare(s);
      s.ignored({"sparse", "is_grad"});
    }
  };

  CrossEntropy(Params params, const Context& context)
      : params_(std::move(params)), weights_(column_weights("weight", params_.weight, context)) {
    require_task(context, Task::classification);
    for (const float weight : weights_) spread_.push_back(weight * params_.label_smoothing / weights_.size());
    spread_total_ = std::accumulate(spread_.begin(), spread_.end(), 0.0);
  }

  [[nodiscard]] bool averages() const override { return params_.reduction == "mean"; }

  LossSum evaluate(Predictions outputs, const Batch& batch, Gradients gradients) const override {
    const std::int64_t width = std::ssize(weights_);
    const auto labels = batch.targets.as<std::int64_t>();
    const float sharp = 1 - params_.label_smoothing;
    LossSum sum;
    // With z the logits less their largest and t the weighted target, the loss is sum(t) log(sum(e^z)) - t.z.
    for (std::int64_t sample = 0; sample < batch.size; ++sample) {
      const float* logits = &outputs[0][sample * width];
      float* shifted = &gradients[0][sample * width];
      float largest = logits[0];
      for (std::int64_t c = 1; c < width; ++c) largest = std::max(largest, logits[c]);
      float spread = 0;
      for (std::int64_t c = 0; c < width; ++c) {
        shifted[c] = logits[c] - largest;
        spread += spread_[c] * shifted[c];
      }
      if (labels[sample] == params_.ignore_index) continue;
      const std::int64_t label = checked_class(labels[sample], width);
      sum.total -= spread + (sharp * weights_[label] * shifted[label]);
      sum.count += weights_[label];
    }
    exponentiate(gradients[0].first(batch.size * width));
    for (std::int64_t sample = 0; sample < batch.size; ++sample) {
      float* row = &gradients[0][sample * width];
      if (labels[sample] == params_.ignore_index) {
        std::fill_n(row, width, 0.0F);
        continue;
      }
      const float peak = sharp * weights_[labels[sample]];
      const float powers = std::reduce(row, row + width);
      sum.total += (peak + spread_total_) * std::log(powers);
      const float scale = (peak + spread_total_) / powers;
      for (std::int64_t c = 0; c < width; ++c) row[c] = (row[c] * scale) - spread_[c];
      row[labels[sample]] -= peak;
    }
    return sum;
  }

 private:
  Params params_;
  std::vector<float> weights_;
  /// The part of the weighted target that smoothing gives to each class.
  std::vector<float> spread_;
  float spread_total_ = 0;
};

class SmoothedCrossEntropy final : public CrossEntropy {
 public:
  struct Params {
    std::optional<std::int64_t> num_classes;
    double epsilon = 0.1;
    void describe(Schema& s) {
      s.field("num_classes", num_classes, "By default, as many as the model has outputs.");
      s.field("epsilon", epsilon, "Share of the target that is spread over all classes.")
          .alias("smoothing")
          .at_least(0)
          .at_most(1);
    }
  };

  SmoothedCrossEntropy(const Params& params, const Context& context)
      : CrossEntropy({.label_smoothing = params.epsilon}, context) {
    if (context.graph != nullptr && params.num_classes.value_or(context.width()) != context.width()) {
      throw ParameterError("num_classes", "the model has {} outputs, not {}", context.width(),
                           *params.num_classes);
    }
  }
};

/// A loss and its slope at one output.
struct Point {
  double value;
  double slope;
};

/// The mean or sum of `Term::at(output, target, column)`.
template <class Term>
class Pointwise final : public Loss {
 public:
  using Params = Term;
  Pointwise(Term term, const Context& context) : term_(std::move(term)), width_(context.width()) {
    if constexpr (requires { term_.prepare(context); }) term_.prepare(context);
  }

  [[nodiscard]] bool averages() const override { return term_.reduction == "mean"; }

  LossSum evaluate(Predictions outputs, const Batch& batch, Gradients gradients) const override {
    LossSum sum{.count = static_cast<double>(batch.size * width_)};
    for (std::int64_t sample = 0, i = 0; sample < batch.size; ++sample) {
      for (std::int64_t column = 0; column < width_; ++column, ++i) {
        const Point point = term_.at(outputs[0][i], target_value(batch, sample, column, width_), column);
        sum.total += point.value;
        gradients[0][i] = point.slope;
      }
    }
    return sum;
  }

 private:
  Term term_;
  std::int64_t width_;
};

/// Half the square of `error` over `knee` up to `knee`, and a straight line from there.
Point rounded_absolute(double error, double knee) {
  if (std::abs(error) < knee) return {error * error / (2 * knee), error / knee};
  return {std::abs(error) - (knee / 2), error == 0 ? 0 : std::copysign(1.0, error)};
}

struct Squared : Reduction {
  void describe(Schema& s) { declare(s); }
  static Point at(double output, double target, std::int64_t /*column*/) {
    return {(output - target) * (output - target), 2 * (output - target)};
  }
};

struct Absolute : Reduction {
  void describe(Schema& s) { declare(s); }
  static Point at(double output, double target, std::int64_t /*column*/) {
    return rounded_absolute(output - target, 0);
  }
};

struct SmoothAbsolute : Reduction {
  double beta = 1;
  void describe(Schema& s) {
    s.field("beta", beta, "The error at which the square turns into a line.").at_least(0);
    declare(s);
  }
  [[nodiscard]] Point at(double output, double target, std::int64_t /*column*/) const {
    return rounded_absolute(output - target, beta);
  }
};

struct Huber : Reduction {
  double delta = 1;
  void describe(Schema& s) {
    s.field("delta", delta, "The error at which the square turns into a line.").above(0);
    declare(s);
  }
  [[nodiscard]] Point at(double output, double target, std::int64_t /*column*/) const {
    const Point point = rounded_absolute(output - target, delta);
    return {point.value * delta, point.slope * delta};
  }
};

struct Logistic : Reduction {
  std::optional<std::vector<double>> weight;
  std::optional<std::vector<double>> pos_weight;
  std::vector<float> of_column;
  std::vector<float> of_positive;

  void describe(Schema& s) {
    s.field("weight", weight, "How much each output counts.").at_least(0);
    s.field("pos_weight", pos_weight, "How much each output's positive samples count.").at_least(0);
    declare(s);
  }
  void prepare(const ScoringContext& context) {
    of_column = column_weights("weight", weight, context);
    of_positive = column_weights("pos_weight", pos_weight, context);
  }
  [[nodiscard]] Point at(double output, double target, std::int64_t column) const {
    const double mass = 1 + ((of_positive[column] - 1) * target);
    const double softplus = std::log1p(std::exp(-std::abs(output))) + std::max(-output, 0.0);
    return {of_column[column] * (((1 - target) * output) + (mass * softplus)),
            of_column[column] * (1 - target - (mass / (1 + std::exp(output))))};
  }
};

class MixAuxiliary final : public Loss {
 public:
  struct Params {
    Value loss_base;
    double aux_weight = 0.4;
    void describe(Schema& s) {
      s.field("loss_base", loss_base,
              "The loss of both outputs, as {type, ...}; by default CrossEntropyLoss.");
      s.field("aux_weight", aux_weight, "How much the second output counts.").at_least(0);
    }
  };

  MixAuxiliary(Params params, const Context& context) : aux_weight_(params.aux_weight) {
    const Value base = std::move(params.loss_base);
    const auto read = base.is_map() && base.contains("params") ? &ClassSpec::nested : &ClassSpec::flat;
    base_ = context.factory.create<Loss>(read(base, "CrossEntropyLoss"), context);
    if (context.graph == nullptr) return;
    const std::vector<NodeId>& outputs = context.graph->outputs();
    if (outputs.size() < 2 || element_count(context.graph->node(outputs[1]).shape) != context.width()) {
      throw ParameterError("", "the model needs a second output of {} values", context.width());
    }
  }

  [[nodiscard]] bool averages() const override { return base_->averages(); }

  LossSum evaluate(Predictions outputs, const Batch& batch, Gradients gradients) const override {
    LossSum sum = base_->evaluate(outputs.first(1), batch, gradients.first(1));
    sum.total += aux_weight_ * base_->evaluate(outputs.subspan(1), batch, gradients.subspan(1)).total;
    for (float& gradient : gradients[1]) gradient *= aux_weight_;
    return sum;
  }

 private:
  float aux_weight_;
  std::unique_ptr<Loss> base_;
};

}  // namespace
}  // namespace vega::scoring

VEGA_PLUGIN(registry) {
  using namespace vega::scoring;
  using vega::Loss;
  registry.add<Loss, CrossEntropy>("CrossEntropyLoss", "Softmax and negative log-likelihood.");
  registry.add<Loss, SmoothedCrossEntropy>("CrossEntropyLabelSmooth", "Cross-entropy with smoothed labels.",
                                           {"LabelSmoothingCrossEntropy"});
  registry.add<Loss, Pointwise<Squared>>("MSELoss", "Squared error.");
  registry.add<Loss, Pointwise<Absolute>>("L1Loss", "Absolute error.");
  registry.add<Loss, Pointwise<SmoothAbsolute>>("SmoothL1Loss", "Absolute error, rounded near zero.");
  registry.add<Loss, Pointwise<Huber>>("HuberLoss", "Half the squared error, straight far from zero.");
  registry.add<Loss, Pointwise<Logistic>>("BCEWithLogitsLoss",
                                          "Sigmoid and binary cross-entropy of each output.");
  registry.add<Loss, MixAuxiliary>("MixAuxiliaryLoss",
                                   "The loss of the first output plus a share of the second's.");
}
