#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace vega::test {
namespace {

using Index = std::int64_t;
using Backward = std::function<void()>;

struct Box {
  explicit Box(const Shape& shape)
      : channels(shape[0]),
        height(shape.size() == 3 ? shape[1] : 1),
        width(shape.size() == 3 ? shape[2] : 1) {}

  [[nodiscard]] Index pixels() const { return height * width; }
  [[nodiscard]] Index size() const { return channels * pixels(); }
  [[nodiscard]] Index at(Index n, Index c, Index y, Index x) const {
    return ((n * channels + c) * height + y) * width + x;
  }

  Index channels;
  Index height;
  Index width;
};

// Most operations are a sum of products: `y[to] += scale * a[i] * b[j]`, where `b` may be absent.
struct Term {
  Index to;
  Variable* a;
  Index i;
  Variable* b = nullptr;
  Index j = 0;
  double scale = 1;
};

class Interpreter {
 public:
  explicit Interpreter(const Application& application)
      : at_(application), x_(at_.inputs[0]), y_(at_.output), in_(input_box(0)), out_(at_.node->shape) {}

  Backward operator()(const op::Conv& op) const {
    return sum_of_terms([=, *this](Index to, Index n, Index c, Index y, Index x, const auto& add) {
      const Index inputs = in_.channels / op.groups;
      const Index first = c / (op.out_channels / op.groups) * inputs;
      Index weight = c * inputs * op.kernel[0] * op.kernel[1];
      for (Index i = 0; i < inputs; ++i) {
        for (Index u = 0; u < op.kernel[0]; ++u) {
          for (Index v = 0; v < op.kernel[1]; ++v, ++weight) {
            const Index row = y * op.stride[0] - op.padding[0] + u * op.dilation[0];
            const Index column = x * op.stride[1] - op.padding[1] + v * op.dilation[1];
            if (row < 0 || row >= in_.height || column < 0 || column >= in_.width) continue;
            add({to, x_, in_.at(n, first + i, row, column), at_.weights[0], weight});
          }
        }
      }
      if (op.bias) add({to, at_.weights[1], c});
    });
  }

  Backward operator()(const op::Linear& op) const {
    return (*this)(op::Conv{.out_channels = op.out_features, .kernel = {1, 1}, .bias = op.bias});
  }

  Backward operator()(const op::Pool& op) const {
    return sum_of_terms([=, *this](Index to, Index n, Index c, Index y, Index x, const auto& add) {
      const Index top = y * op.stride[0] - op.padding[0];
      const Index left = x * op.stride[1] - op.padding[1];
      std::vector<Index> window = cells(n, c, {top, top + op.kernel[0]}, {left, left + op.kernel[1]});
      Index count = op.count_include_pad ? op.kernel[0] * op.kernel[1] : std::ssize(window);
      if (op.kind == op::Pool::Kind::max) {
        const Index best = *std::ranges::max_element(window, {}, [&](Index i) { return x_->value[i]; });
        for (const Index i : window) note_kink(x_->value[best] - x_->value[i]);
        window.assign(1, best);
        count = 1;
      }
      for (const Index i : window) add({.to = to, .a = x_, .i = i, .scale = 1.0 / count});
    });
  }

  Backward operator()(const op::AdaptiveAvgPool& /*op*/) const {
    return sum_of_terms([*this](Index to, Index n, Index c, Index y, Index x, const auto& add) {
      const auto range = [](Index i, Index from, Index onto) {
        return op::Extent{i * from / onto, ((i + 1) * from + onto - 1) / onto};
      };
      const auto window = cells(n, c, range(y, in_.height, out_.height), range(x, in_.width, out_.width));
      for (const Index i : window) add({.to = to, .a = x_, .i = i, .scale = 1.0 / std::ssize(window)});
    });
  }

  Backward operator()(const op::Add& /*op*/) const {
    return sum_of_terms([*this](Index to, Index, Index, Index, Index, const auto& add) {
      for (Variable* input : at_.inputs) add({to, input, to});
    });
  }
  Backward operator()(const op::Reshape& /*op*/) const { return (*this)(op::Add()); }
  Backward operator()(const op::Dropout& /*op*/) const { return (*this)(op::Add()); }
  Backward operator()(const op::Zero& /*op*/) const {
    return [] {};
  }

  Backward operator()(const op::Mul& /*op*/) const {
    return sum_of_terms([*this, gate = input_box(1).pixels() == 1](Index to, Index n, Index c, Index, Index,
                                                                   const auto& add) {
      add({to, x_, to, at_.inputs[1], gate ? n * in_.channels + c : to});
    });
  }

  Backward operator()(const op::Affine& op) const {
    return sum_of_terms([=, *this](Index to, Index n, Index c, Index y, Index, const auto& add) {
      add({to, x_, in_.at(n, c, y % in_.height, 0), at_.weights[0], c * op.rows + y});
      add({to, at_.weights[1], c * op.rows + y});
    });
  }

  Backward operator()(const op::Concat& /*op*/) const {
    return sum_of_terms([*this](Index to, Index n, Index c, Index y, Index x, const auto& add) {
      std::size_t part = 0;
      for (; c >= input_box(part).channels; ++part) c -= input_box(part).channels;
      add({to, at_.inputs[part], input_box(part).at(n, c, y, x)});
    });
  }

  // The derivative is a central difference, so that it cannot share a mistake with the kernel's formula.
  Backward operator()(const op::Activation& op) const {
    for (std::size_t i = 0; i < x_->value.size(); ++i) y_->value[i] = activate(op, x_->value[i]);
    return [=, *this] {
      constexpr double kStep = 1e-7;
      for (std::size_t i = 0; i < x_->value.size(); ++i) {
        const double x = x_->value[i];
        const double right = (activate(op, x + kStep) - activate(op, x)) / kStep;
        const double left = (activate(op, x) - activate(op, x - kStep)) / kStep;
        const bool on_kink = std::abs(left - right) > 1e-3;
        x_->gradient[i] += y_->gradient[i] * (on_kink ? std::min(left, right) : (left + right) / 2);
        if (op.kind >= op::Activation::Kind::sigmoid) continue;
        for (const double kink : {-3, 0, 3, 6}) note_kink(x - kink);
      }
    };
  }

  Backward operator()(const op::Softmax& /*op*/) const {
    const auto sets = partition(at_.batch * in_.pixels(), [*this](Index i) {
      return i / in_.size() * in_.pixels() + i % in_.pixels();
    });
    for (const auto& set : sets) {
      const double total = sum(set, [&](Index i) { return std::exp(x_->value[i]); });
      for (const Index i : set) y_->value[i] = std::exp(x_->value[i]) / total;
    }
    return [=, *this] {
      for (const auto& set : sets) {
        const double mean = sum(set, [&](Index i) { return y_->value[i] * y_->gradient[i]; });
        for (const Index i : set) x_->gradient[i] += y_->value[i] * (y_->gradient[i] - mean);
      }
    };
  }

  Backward operator()(const op::BatchNorm& op) const {
    Doubles& running_mean = at_.weights[op.affine ? 2 : 0]->value;
    Doubles& running_variance = at_.weights.back()->value;
    const auto count = static_cast<double>(at_.batch * in_.pixels());
    return normalize(partition(in_.channels, [*this](Index i) { return channel(i); }), op.eps, op.affine,
                     [&](std::size_t c, double& mean, double& variance) {
                       if (!at_.training) {
                         mean = running_mean[c];
                         variance = running_variance[c];
                       } else if (count > 1) {
                         running_mean[c] = std::lerp(running_mean[c], mean, op.momentum);
                         running_variance[c] =
                             std::lerp(running_variance[c], variance * count / (count - 1), op.momentum);
                       }
                     });
  }

  Backward operator()(const op::GroupNorm& op) const {
    const auto sets =
        partition(at_.batch * op.groups, [=, *this](Index i) { return i / (in_.size() / op.groups); });
    return normalize(sets, op.eps, op.affine, [](std::size_t, double&, double&) {});
  }

  Backward operator()(const op::Input& /*op*/) const { throw std::logic_error("an input is given"); }
  Backward operator()(const op::Embedding& /*op*/) const {
    throw std::logic_error("the reference takes floats");
  }
  Backward operator()(const op::Custom& /*op*/) const {
    throw std::logic_error("no reference for a custom operation");
  }

 private:
  using Sets = std::vector<std::vector<Index>>;

  [[nodiscard]] Box input_box(std::size_t index) const {
    return Box(at_.graph->node(at_.node->inputs[index]).shape);
  }
  [[nodiscard]] Index channel(Index i) const { return i / in_.pixels() % in_.channels; }

  void note_kink(double distance) const {
    if (distance != 0) *at_.margin = std::min(*at_.margin, std::abs(distance));
  }

  static double activate(const op::Activation& op, double x) {
    using enum op::Activation::Kind;
    switch (op.kind) {
      case relu:
        return std::max(x, 0.0);
      case relu6:
        return std::clamp(x, 0.0, 6.0);
      case leaky_relu:
        return x > 0 ? x : x * op.negative_slope;
      case hswish:
        return x * std::clamp(x + 3, 0.0, 6.0) / 6;
      case hsigmoid:
        return std::clamp(x + 3, 0.0, 6.0) / 6;
      case sigmoid:
        return 1 / (1 + std::exp(-x));
      case tanh:
        return std::tanh(x);
      case silu:
        return x / (1 + std::exp(-x));
    }
    return x;
  }

  [[nodiscard]] std::vector<Index> cells(Index n, Index c, op::Extent rows, op::Extent columns) const {
    std::vector<Index> found;
    for (Index y = std::max<Index>(rows[0], 0); y < std::min(rows[1], in_.height); ++y) {
      for (Index x = std::max<Index>(columns[0], 0); x < std::min(columns[1], in_.width); ++x)
        found.push_back(in_.at(n, c, y, x));
    }
    return found;
  }

  Sets partition(Index count, const std::function<Index(Index)>& set_of) const {
    Sets sets(count);
    for (Index i = 0; i < std::ssize(x_->value); ++i) sets[set_of(i)].push_back(i);
    return sets;
  }

  static double sum(const std::vector<Index>& set, const std::function<double(Index)>& term) {
    double total = 0;
    for (const Index i : set) total += term(i);
    return total;
  }

  template <class Terms>
  Backward sum_of_terms(const Terms& terms) const {
    const auto each = [=, *this](const auto& add) {
      for (Index i = 0; i < at_.batch * out_.size(); ++i) {
        terms(i, i / out_.size(), i / out_.pixels() % out_.channels, i / out_.width % out_.height,
              i % out_.width, add);
      }
    };
    each([&](const Term& t) {
      y_->value[t.to] += t.scale * t.a->value[t.i] * (t.b != nullptr ? t.b->value[t.j] : 1);
    });
    return [=, *this] {
      each([&](const Term& t) {
        const double gradient = t.scale * y_->gradient[t.to];
        t.a->gradient[t.i] += gradient * (t.b != nullptr ? t.b->value[t.j] : 1);
        if (t.b != nullptr) t.b->gradient[t.j] += gradient * t.a->value[t.i];
      });
    };
  }

  Backward normalize(const Sets& sets, double eps, bool affine,
                     const std::function<void(std::size_t, double&, double&)>& revise) const {
    const auto gain = [=, *this](Index i) { return affine ? at_.weights[0]->value[channel(i)] : 1; };
    const auto count = static_cast<double>(sets[0].size());
    Doubles unit(x_->value.size());
    Doubles deviations;
    for (std::size_t s = 0; s < sets.size(); ++s) {
      double mean = sum(sets[s], [&](Index i) { return x_->value[i]; }) / count;
      double variance = sum(sets[s], [&](Index i) { return std::pow(x_->value[i] - mean, 2); }) / count;
      revise(s, mean, variance);
      deviations.push_back(std::sqrt(variance + eps));
      for (const Index i : sets[s]) {
        unit[i] = (x_->value[i] - mean) / deviations[s];
        y_->value[i] = unit[i] * gain(i) + (affine ? at_.weights[1]->value[channel(i)] : 0);
      }
    }
    return [=, *this] {
      const auto scaled = [&](Index i) { return y_->gradient[i] * gain(i); };
      for (std::size_t s = 0; s < sets.size(); ++s) {
        const double level = sum(sets[s], scaled) / count;
        const double slope = sum(sets[s], [&](Index i) { return scaled(i) * unit[i]; }) / count;
        for (const Index i : sets[s]) {
          x_->gradient[i] += (scaled(i) - level - slope * unit[i]) / deviations[s];
          if (!affine) continue;
          at_.weights[0]->gradient[channel(i)] += y_->gradient[i] * unit[i];
          at_.weights[1]->gradient[channel(i)] += y_->gradient[i];
        }
      }
    };
  }

  Application at_;
  Variable* x_;
  Variable* y_;
  Box in_;
  Box out_;
};

// Where element `i` of the reference's order lies in channels-last order.
Index channels_last_index(Index i, const Box& box) {
  return i / box.size() * box.size() + i % box.pixels() * box.channels + i / box.pixels() % box.channels;
}

}  // namespace

std::function<void()> apply(const Application& application) {
  const auto size = static_cast<std::size_t>(application.batch * element_count(application.node->shape));
  *application.output = {Doubles(size), Doubles(size)};
  return std::visit(Interpreter(application), application.node->op);
}

Doubles from_channels_last(const float* values, const Shape& shape, std::int64_t count) {
  const Box box(shape);
  Doubles result(count * box.size());
  for (Index i = 0; i < std::ssize(result); ++i) result[i] = values[channels_last_index(i, box)];
  return result;
}

std::vector<float> to_channels_last(const Doubles& values, const Shape& shape) {
  const Box box(shape);
  std::vector<float> result(values.size());
  for (Index i = 0; i < std::ssize(values); ++i)
    result[channels_last_index(i, box)] = static_cast<float>(values[i]);
  return result;
}

}  // namespace vega::test
