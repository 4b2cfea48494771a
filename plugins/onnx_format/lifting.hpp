#pragma once

// From ONNX's operators to a graph of primitives.

#include <functional>
#include <limits>
#include <optional>

#include "plugins/onnx_format/document.hpp"
#include "vega/model.hpp"

namespace vega::onnx_format {

/// Stands for the batch size in shapes that the model computes.
constexpr std::int64_t kBatch = std::numeric_limits<std::int64_t>::min();

/// A tensor that depends on the input: a node's result, seen in a shape that may have any number of axes. A
/// Reshape is added only when a layer reads it, so that chains of them become one or none.
struct Flow {
  NodeId node = 0;
  /// Without the batch.
  Shape shape;
};

/// The state of an import, as the rule for one operator sees it.
class Lifter {
 public:
  explicit Lifter(const std::filesystem::path& file) : document_(read_document(file, constants_)) {}
  /// As `Importer::read`, but its errors do not name the file.
  Model run(const Shape& sample);

  [[nodiscard]] int opset() const { return document_.opset; }
  /// `kFree`, unless the file fixes it.
  [[nodiscard]] std::int64_t batch_size() const { return document_.inputs[0].shape[0]; }
  [[nodiscard]] const Operator& op() const { return *op_; }

  [[nodiscard]] bool has(std::size_t input) const;
  [[nodiscard]] bool is_constant(std::size_t input) const;
  [[nodiscard]] const Flow& flow(std::size_t input = 0) const;
  /// All inputs, of which there is at least one.
  [[nodiscard]] std::vector<Flow> flows() const;
  [[nodiscard]] const Tensor& constant(std::size_t input, std::optional<DType> dtype = DType::f32) const;
  [[nodiscard]] double number(std::string_view attribute, double absent) const;
  [[nodiscard]] std::int64_t integer(std::string_view attribute, std::int64_t absent) const;
  /// An attribute, or the input that has taken its place in later opsets.
  [[nodiscard]] Shape integers(std::string_view attribute, std::optional<std::size_t> input = {},
                               const Shape& absent = {}) const;

  /// Adds a layer, named after the operator.
  Flow add(Primitive primitive, const std::vector<Flow>& inputs, std::vector<Tensor> weights = {});
  /// Says what the operator's output is.
  void give(Flow result);
  void give(Tensor result);

  /// Whether no operator reads this one's output.
  [[nodiscard]] bool is_last() const;
  /// The operator that alone reads this one's output, if it has this type and two inputs: its other input.
  [[nodiscard]] std::optional<std::string> partner_in(std::string_view type) const;
  [[nodiscard]] const Tensor* constant_named(const std::string& name) const;
  /// Takes that operator's work over: `give` now speaks of its output.
  void absorb_reader();

 private:
  void check_support() const;
  void add_input(const Port& port, const Shape& sample);
  [[nodiscard]] const Flow& flow_named(const std::string& name) const;
  NodeId settle(const Flow& flow);
  [[nodiscard]] std::string unused_name(const std::string& name) const;

  Weights constants_;
  Document document_;
  Model model_;
  std::map<std::string, Flow> flows_;
  /// A null reader is the model's user.
  std::multimap<std::string, const Operator*> readers_;
  const Operator* op_ = nullptr;
  std::string output_;
};

using Rules = std::map<std::string, std::function<void(Lifter&)>>;
/// The operators that compute, and those that only move or describe values.
Rules layer_rules();
Rules shape_rules();

template <class... Args>
void require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
  if (!holds) throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace vega::onnx_format
