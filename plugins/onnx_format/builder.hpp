#pragma once

#include <array>
#include <string>
#include <vector>

#include "plugins/onnx_format/document.hpp"

namespace vega::onnx_format {

/// Appends to a document. Each method returns the name of the tensor that it has made.
class Builder {
 public:
  explicit Builder(Document& document) : document_(document) {}

  [[nodiscard]] int opset() const { return document_.opset; }

  std::string apply(const std::string& type, std::vector<std::string> inputs, Value::Map attributes = {}) {
    document_.operators.push_back({type, std::move(inputs), {fresh_name()}, std::move(attributes)});
    return document_.operators.back().outputs[0];
  }

  /// Only weights have a `name`.
  std::string constant(Constant value, const std::string& name = {}) {
    return document_.constants.emplace(name.empty() ? fresh_name() : name, std::move(value)).first->first;
  }
  std::string floats(Shape shape, std::span<const float> values, const std::string& name = {}) {
    return constant(Constant::of(Element::f32, std::move(shape), values), name);
  }
  std::string scalar(float value) { return floats({}, std::array{value}); }
  std::string integers(const Shape& values) {
    return constant(Constant::of(Element::i64, {std::ssize(values)}, values));
  }

 private:
  /// Short, since names would be a tenth of a small int8 model. No input or output starts with a slash.
  std::string fresh_name() { return fmt::format("/{}", tensors_++); }

  Document& document_;
  int tensors_ = 0;
};

}  // namespace vega::onnx_format
