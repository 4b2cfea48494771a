#pragma once

// An ONNX model as plain data, which keeps protobuf's headers to one file.

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "vega/tensor.hpp"
#include "vega/value.hpp"

namespace vega::onnx_format {

/// ONNX's own numbers.
enum class Element : std::uint8_t { f32 = 1, u8 = 2, i8 = 3, i32 = 6, i64 = 7 };

struct Constant {
  Element element = Element::f32;
  Shape shape;
  std::string bytes;

  template <class Range>
  static Constant of(Element element, Shape shape, const Range& values) {
    const auto raw = std::as_bytes(std::span(values));
    return {element, std::move(shape), {reinterpret_cast<const char*>(raw.data()), raw.size()}};
  }
};

struct Operator {
  std::string type;
  /// An optional input that is left out has an empty name.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// Integers, floats, strings, and lists of integers.
  Value attributes;
  std::string name;
};

/// An input or output of the model.
struct Port {
  std::string name;
  Element element = Element::f32;
  /// With the batch first. A free dimension is `kFree`.
  Shape shape;
};
constexpr std::int64_t kFree = -1;

struct Document {
  int opset = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::map<std::string, Constant> constants;
  /// Each comes after those that it reads.
  std::vector<Operator> operators;
};

void write_document(const Document& document, const std::filesystem::path& file);

/// Leaves `Document::constants` empty: all of them, those of Constant operators too, go into `tensors` as f32
/// or i64. An operator from another domain has that in front of its type. The errors do not name `file`.
Document read_document(const std::filesystem::path& file, Weights& tensors);

}  // namespace vega::onnx_format
