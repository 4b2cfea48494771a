// Bias, batch norm, residual add and activation, fused into one pass in each direction.
#pragma once

#include <memory>

#include "builder.hpp"
#include "vega/kernels/pointwise.hpp"

namespace vega::native {

struct BatchNorm {
  Parameter weight;
  Parameter bias;
  float* running_mean = nullptr;
  float* running_variance = nullptr;
  double epsilon = 0;
  double momentum = 0;
};

/// `function(norm(x + bias) + residual)`, in which each part is optional. It is gathered from the nodes of a
/// graph one by one, and then emitted as a whole.
class Pointwise {
 public:
  explicit Pointwise(Buffer* x) : x_(x) {}
  /// On the output of a convolution, which nothing else may read.
  Pointwise(Buffer* x, Parameter bias) : x_(x), follows_convolution_(true), bias_(bias) {}

  [[nodiscard]] bool takes_norm() const { return takes_residual() && !norm_; }
  [[nodiscard]] bool takes_residual() const { return is_linear() && residual_ == nullptr; }
  /// Of the functions, only ReLU has a derivative that its output gives away; others would need the residual.
  [[nodiscard]] bool takes(kernels::Function function) const {
    return is_linear() && (residual_ == nullptr || function == kernels::Function::kRelu);
  }

  /// In training, this adds the step that measures the batch.
  void add_norm(Builder& builder, const BatchNorm& norm);
  void add_residual(Buffer* residual) { residual_ = residual; }
  void add_function(kernels::Function function, float slope);

  Buffer* emit(Builder& builder) const;

 private:
  struct Coefficients;

  [[nodiscard]] bool is_linear() const { return function_ == kernels::Function::kIdentity; }
  [[nodiscard]] bool has_weights() const { return norm_ || bias_.value != nullptr; }
  [[nodiscard]] kernels::Affine job(const Buffer& x, const Slice& slice,
                                    const Coefficients& coefficients) const;
  [[nodiscard]] Step forward_step(Buffer* x, Buffer* y,
                                  const std::shared_ptr<Coefficients>& coefficients) const;
  [[nodiscard]] std::function<void()> preparation(bool training,
                                                  const std::shared_ptr<Coefficients>& coefficients) const;
  [[nodiscard]] bool fold(Builder& builder, const std::shared_ptr<Coefficients>& coefficients) const;
  void emit_backward(Builder& builder, Buffer* y, const std::shared_ptr<Coefficients>& coefficients) const;

  Buffer* x_;
  bool follows_convolution_ = false;
  Parameter bias_;
  std::shared_ptr<Coefficients> norm_;
  Buffer* residual_ = nullptr;
  kernels::Function function_ = kernels::Function::kIdentity;
  float slope_ = 0;
};

}  // namespace vega::native
