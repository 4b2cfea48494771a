#include "pointwise_layer.hpp"

#include <cmath>
#include <limits>

#include "team.hpp"

namespace vega::native {
namespace {

using kernels::Function;

float value_or(Parameter parameter, Index channel, float otherwise) {
  return parameter.value != nullptr ? parameter.value[channel] : otherwise;
}

// A worker's own memory holds its two rows of sums, then the center that they are taken about. That is the
// mean of its first rows, which keeps the squares small enough for floats.
void add_moments(const Buffer& x, const Slice& slice, float* own) {
  float* center = own + 2 * x.pitch;
  if (slice.opening) {
    const Index rows = std::min<Index>(x.rows(slice), 256);
    kernels::add_moments({.rows = rows, .pitch = x.pitch, .x = x.at(slice), .sums = own});
    for (Index c = 0; c < x.pitch; ++c) center[c] = own[c] / static_cast<float>(rows);
    std::fill(own, center, 0.0F);
  }
  kernels::add_moments(
      {.rows = x.rows(slice), .pitch = x.pitch, .x = x.at(slice), .center = center, .sums = own});
}

}  // namespace

// What goes by channel. A bias before a batch norm only moves the mean, so it costs no pass and has no
// gradient.
struct Pointwise::Coefficients {
  Coefficients(const Buffer& x, Parameter input_bias, const BatchNorm& batch_norm)
      : shape(x),
        bias(input_bias),
        norm(batch_norm),
        scale(x.pitch, 1),
        shift(x.pitch),
        mean(x.pitch),
        inverse_deviation(x.pitch),
        tilt(x.pitch),
        offset(x.pitch) {}

  void normalize(Index c, double channel_mean, double variance) {
    const double inverse = 1 / std::sqrt(variance + norm.epsilon);
    mean[c] = static_cast<float>(channel_mean);
    inverse_deviation[c] = static_cast<float>(inverse);
    scale[c] = static_cast<float>(value_or(norm.weight, c, 1) * inverse);
    shift[c] = static_cast<float>(value_or(norm.bias, c, 0) - channel_mean * scale[c]);
  }

  void use_running_statistics() {
    for (Index c = 0; c < shape.channels; ++c) {
      normalize(c, double{norm.running_mean[c]} - value_or(bias, c, 0), norm.running_variance[c]);
    }
  }

  void use_batch_statistics(const Area& sums, Index batch, Index workers) {
    const auto count = static_cast<double>(batch * shape.pixels());
    for (Index c = 0; c < shape.channels; ++c) {
      const double origin = sums.of(0)[2 * shape.pitch + c];
      double sum = 0;
      double squares = 0;
      for (Index worker = 0; worker < workers; ++worker) {
        const float* own = sums.of(worker) + c;
        const auto rows = static_cast<double>(Share(batch, workers, worker).count * shape.pixels());
        const double center = own[2 * shape.pitch] - origin;
        sum += own[0] + rows * center;
        squares += own[shape.pitch] + center * (2.0 * own[0] + rows * center);
      }
      const double variance = std::max(squares - sum * sum / count, 0.0) / count;
      normalize(c, origin + sum / count, variance);
      if (count < 2) continue;
      const auto follow = [&](float& running, double now) {
        running += static_cast<float>(norm.momentum * (now - running));
      };
      follow(norm.running_mean[c], double{mean[c]} + value_or(bias, c, 0));
      follow(norm.running_variance[c], variance * count / (count - 1));
    }
  }

  void use_gradient_sums(const Area& sums, Index batch, Index workers) {
    const auto count = static_cast<double>(batch * shape.pixels());
    for (Index c = 0; c < shape.channels; ++c) {
      const double of_bias = sums.total(c, workers);
      const double of_weight = sums.total(shape.pitch + c, workers) * inverse_deviation[c];
      tilt[c] = static_cast<float>(-of_weight * scale[c] * inverse_deviation[c] / count);
      offset[c] = static_cast<float>(-of_bias * scale[c] / count);
      if (norm.weight.gradient != nullptr) norm.weight.gradient[c] = static_cast<float>(of_weight);
      if (norm.bias.gradient != nullptr) norm.bias.gradient[c] = static_cast<float>(of_bias);
      if (bias.gradient != nullptr) bias.gradient[c] = 0;
    }
  }

  Buffer shape;
  Parameter bias;
  BatchNorm norm;
  std::vector<float> scale;
  std::vector<float> shift;
  std::vector<float> mean;
  std::vector<float> inverse_deviation;
  std::vector<float> tilt;
  std::vector<float> offset;
};

void Pointwise::add_norm(Builder& builder, const BatchNorm& norm) {
  norm_ = std::make_shared<Coefficients>(*x_, bias_, norm);
  if (!builder.training()) return;
  builder.add({.name = "moments",
               .reads = {x_},
               .own = {.size = 3 * x_->pitch},
               .ends_phase = true,
               .open = clear_own,
               .run = [x = x_](const Step& step,
                               const Slice& slice) { add_moments(*x, slice, step.own.of(slice.worker)); },
               .finish = [norm = norm_, &call = builder.call()](
                             const Step& step,
                             Index workers) { norm->use_batch_statistics(step.own, call.batch, workers); }});
}

void Pointwise::add_function(Function function, float slope) {
  function_ = function;
  slope_ = slope;
}

kernels::Affine Pointwise::job(const Buffer& x, const Slice& slice, const Coefficients& coefficients) const {
  return {.rows = x.rows(slice),
          .pitch = x.pitch,
          .x = x.at(slice),
          .scale = coefficients.scale.data(),
          .shift = coefficients.shift.data(),
          .function = function_,
          .slope = slope_};
}

Step Pointwise::forward_step(Buffer* x, Buffer* y, const std::shared_ptr<Coefficients>& coefficients) const {
  return {.name = "pointwise",
          .reads = {x, residual_},
          .writes = {y},
          .run = [=, *this](const Step&, const Slice& slice) {
            kernels::Affine affine = job(*x, slice, *coefficients);
            affine.residual = residual_ != nullptr ? residual_->at(slice) : nullptr;
            affine.y = y->at(slice);
            kernels::affine(affine);
          }};
}

std::function<void()> Pointwise::preparation(bool training,
                                             const std::shared_ptr<Coefficients>& coefficients) const {
  return [=, *this] {
    if (norm_ && !training) coefficients->use_running_statistics();
    if (!norm_ && has_weights()) std::copy_n(bias_.value, x_->channels, coefficients->shift.begin());
  };
}

// In inference, a convolution can do all of this as it writes, if the function is a clamp.
bool Pointwise::fold(Builder& builder, const std::shared_ptr<Coefficients>& coefficients) const {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const bool clamps = is_linear() || function_ == Function::kRelu || function_ == Function::kRelu6;
  if (builder.training() || !follows_convolution_ || !clamps) return false;
  x_->epilogue = {.scale = coefficients->scale.data(),
                  .shift = coefficients->shift.data(),
                  .low = is_linear() ? -kInfinity : 0,
                  .high = function_ == Function::kRelu6 ? 6 : kInfinity};
  x_->residual = residual_;
  Step& convolution = builder.postpone_writer(x_);
  convolution.reads.push_back(residual_);
  convolution.prepare = preparation(false, coefficients);
  return true;
}

Buffer* Pointwise::emit(Builder& builder) const {
  if (!has_weights() && takes_residual()) return x_;
  const auto coefficients = norm_ ? norm_ : std::make_shared<Coefficients>(*x_, bias_, BatchNorm());
  if (fold(builder, coefficients)) return x_;
  Buffer* y = builder.buffer_like(x_);
  Step step = forward_step(x_, y, coefficients);
  step.prepare = preparation(builder.training(), coefficients);
  builder.add(std::move(step));

  if (residual_ == nullptr && (norm_ || !is_linear())) {  // Then the backward pass keeps `x` in any case.
    builder.on_recompute(
        y, x_, [=, *this, &builder](Buffer* copy) { builder.add(forward_step(x_, copy, coefficients)); });
  }
  builder.on_backward(y, {x_, residual_}, has_weights(),
                      [=, *this, &builder] { emit_backward(builder, y, coefficients); });
  return y;
}

void Pointwise::emit_backward(Builder& builder, Buffer* y,
                              const std::shared_ptr<Coefficients>& coefficients) const {
  const auto [outer, other] = builder.gradient_terms(y);
  Buffer* inner = is_linear() && other == nullptr ? outer : builder.buffer_like(y);
  Buffer* output = !is_linear() && residual_ != nullptr ? y : nullptr;
  // The kernel always reads an `x`; where its value does not matter, one that is at hand stands in.
  Buffer* x = norm_ || (!is_linear() && output == nullptr) ? builder.saved(x_) : outer;

  Step step{.name = "pointwise backward", .reads = {outer, other, x, output}, .writes = {inner}};
  step.run = [=, *this](const Step& self, const Slice& slice) {
    kernels::AffineGradient gradient{.forward = job(*x, slice, *coefficients),
                                     .outer = outer->at(slice),
                                     .other = other != nullptr ? other->at(slice) : nullptr,
                                     .inner = inner != outer ? inner->at(slice) : nullptr,
                                     .center = coefficients->mean.data(),
                                     .sums = has_weights() ? self.own.of(slice.worker) : nullptr};
    gradient.forward.y = output != nullptr ? output->at(slice) : nullptr;
    kernels::affine_gradient(gradient);
  };
  if (has_weights()) {
    step.own.size = 2 * y->pitch;
    step.open = clear_own;
    step.ends_phase = norm_ != nullptr;
    step.finish = [=, *this, &call = builder.call()](const Step& self, Index workers) {
      if (norm_) return norm_->use_gradient_sums(self.own, call.batch, workers);
      for (Index c = 0; c < y->channels; ++c)
        bias_.gradient[c] = static_cast<float>(self.own.total(c, workers));
    };
  }
  if (has_weights() || inner != outer) builder.add(std::move(step));

  builder.add_gradient(residual_, inner);
  if (!norm_) return builder.add_gradient(x_, inner);
  Buffer* result = builder.new_gradient(x_);
  if (result == nullptr) return;
  builder.add({.name = "norm backward",
               .reads = {inner, x},
               .writes = {result},
               .run = [=](const Step&, const Slice& slice) {
                 kernels::norm_gradient({.rows = x->rows(slice),
                                         .pitch = x->pitch,
                                         .inner = inner->at(slice),
                                         .x = x->at(slice),
                                         .scale = coefficients->scale.data(),
                                         .center = coefficients->mean.data(),
                                         .tilt = coefficients->tilt.data(),
                                         .offset = coefficients->offset.data(),
                                         .result = result->at(slice)});
               }});
}

}  // namespace vega::native
