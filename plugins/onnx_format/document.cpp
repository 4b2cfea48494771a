#include "plugins/onnx_format/document.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "vega/files.hpp"
#include "vega/version.hpp"
#include "vega/weights_file.hpp"

namespace vega::onnx_format {
namespace {

namespace fs = std::filesystem;
constexpr std::size_t kLargestMessage = std::numeric_limits<int>::max();

/// The oldest file version that has this operator set, so that old runtimes take the file.
int ir_version(int opset) {
  if (opset <= 14) return 7;
  if (opset <= 18) return 8;
  if (opset <= 20) return 9;
  return opset <= 22 ? 10 : 11;
}

void fill(onnx::ValueInfoProto& proto, const Port& port) {
  proto.set_name(port.name);
  onnx::TypeProto::Tensor& type = *proto.mutable_type()->mutable_tensor_type();
  type.set_elem_type(static_cast<int>(port.element));
  for (const std::int64_t size : port.shape) {
    onnx::TensorShapeProto::Dimension& dimension = *type.mutable_shape()->add_dim();
    if (size == kFree) {
      dimension.set_dim_param("batch");
    } else {
      dimension.set_dim_value(size);
    }
  }
}

void fill(onnx::AttributeProto& proto, const std::string& name, const Value& value) {
  proto.set_name(name);
  if (value.is_int()) {
    proto.set_type(onnx::AttributeProto::INT);
    proto.set_i(value.as_int());
  } else if (value.is_number()) {
    proto.set_type(onnx::AttributeProto::FLOAT);
    proto.set_f(value.as_double());
  } else {
    proto.set_type(onnx::AttributeProto::INTS);
    for (const Value& item : value.as_list()) proto.add_ints(item.as_int());
  }
}

StoredType stored_type(const onnx::TensorProto& tensor) {
  using Proto = onnx::TensorProto;
  static const std::map<int, StoredType> known = {
      {Proto::FLOAT, StoredType::f32},   {Proto::DOUBLE, StoredType::f64},
      {Proto::FLOAT16, StoredType::f16}, {Proto::BFLOAT16, StoredType::bf16},
      {Proto::INT64, StoredType::i64},   {Proto::INT32, StoredType::i32},
      {Proto::INT8, StoredType::i8},     {Proto::UINT8, StoredType::u8},
      {Proto::BOOL, StoredType::boolean}};
  if (known.contains(tensor.data_type())) return known.at(tensor.data_type());
  throw InputError(fmt::format("the tensor '{}' has a type that is not supported", tensor.name()));
}

/// The bytes of a tensor that lies in a file of its own, which must be inside `folder`, links included.
std::string external_bytes(const onnx::TensorProto& tensor, const fs::path& folder, std::size_t size) {
  std::map<std::string, std::string> keys = {{"offset", "0"}};
  for (const auto& entry : tensor.external_data()) keys[entry.key()] = entry.value();
  const fs::path location = keys["location"].c_str();
  std::error_code error;
  const fs::path file = fs::weakly_canonical(folder / location, error);
  const fs::path inside = file.lexically_relative(folder);
  if (error || location.is_absolute() || inside.empty() || *inside.begin() == "..") {
    throw InputError(fmt::format("the data of '{}' is in {}, outside the model's folder", tensor.name(),
                                 location.string()));
  }
  const MappedFile mapped(file);
  const std::string& digits = keys["offset"];
  std::size_t offset = std::string::npos;
  std::from_chars(digits.data(), digits.data() + digits.size(), offset);
  return std::string(mapped.text().substr(std::min(offset, mapped.text().size()), size));
}

template <class Number, class Range>
std::string packed(const Range& numbers) {
  return Constant::of(Element::u8, {}, std::vector<Number>(numbers.begin(), numbers.end())).bytes;
}

/// The bytes of a tensor that is given as a list of numbers.
std::string listed_bytes(const onnx::TensorProto& tensor, StoredType type) {
  if (type == StoredType::f32) return packed<float>(tensor.float_data());
  if (type == StoredType::f64) return packed<double>(tensor.double_data());
  if (type == StoredType::i64) return packed<std::int64_t>(tensor.int64_data());
  if (type == StoredType::i32) return packed<std::int32_t>(tensor.int32_data());
  return size_of(type) == 2 ? packed<std::uint16_t>(tensor.int32_data())
                            : packed<std::uint8_t>(tensor.int32_data());
}

Tensor read_tensor(const onnx::TensorProto& tensor, const fs::path& folder) {
  const StoredType type = stored_type(tensor);
  const Shape shape(tensor.dims().begin(), tensor.dims().end());
  std::size_t size = size_of(type);
  for (const std::int64_t side : shape) {
    if (side < 0 || __builtin_mul_overflow(size, side, &size))
      throw InputError(fmt::format("the tensor '{}' has an impossible shape", tensor.name()));
  }
  std::string own;
  if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
    own = external_bytes(tensor, folder, size);
  } else if (!tensor.has_raw_data()) {
    own = listed_bytes(tensor, type);
  }
  const std::string& bytes = own.empty() ? tensor.raw_data() : own;
  if (bytes.size() != size)
    throw InputError(fmt::format("the data of '{}' is cut short or does not fit its shape", tensor.name()));
  return widened(type, shape, std::as_bytes(std::span(bytes)));
}

Tensor read_constant(const onnx::AttributeProto& value, const fs::path& folder) {
  if (value.has_t()) return read_tensor(value.t(), folder);
  onnx::TensorProto tensor;
  const bool real = value.has_f() || value.floats_size() > 0;
  tensor.set_data_type(real ? onnx::TensorProto::FLOAT : onnx::TensorProto::INT64);
  *tensor.mutable_float_data() = value.floats();
  *tensor.mutable_int64_data() = value.ints();
  if (value.has_f()) tensor.add_float_data(value.f());
  if (value.has_i()) tensor.add_int64_data(value.i());
  if (!value.has_f() && !value.has_i()) tensor.add_dims(real ? value.floats_size() : value.ints_size());
  return read_tensor(tensor, folder);
}

Value read_attribute(const onnx::AttributeProto& value) {
  using Proto = onnx::AttributeProto;
  if (value.type() == Proto::INT) return value.i();
  if (value.type() == Proto::FLOAT) return value.f();
  return value.type() == Proto::STRING ? Value(value.s()) : Value::list_of(value.ints());
}

Port read_port(const onnx::ValueInfoProto& proto) {
  const onnx::TypeProto::Tensor& type = proto.type().tensor_type();
  using Proto = onnx::TensorProto;
  const bool real =
      std::ranges::count(std::array{Proto::FLOAT, Proto::DOUBLE, Proto::FLOAT16}, type.elem_type()) > 0;
  Port port{proto.name(), real ? Element::f32 : Element::i64};
  for (const auto& dimension : type.shape().dim())
    port.shape.push_back(dimension.dim_value() > 0 ? dimension.dim_value() : kFree);
  return port;
}

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

}  // namespace

Document read_document(const fs::path& file, Weights& tensors) {
  onnx::ModelProto model;
  const MappedFile mapped(file);
  if (mapped.text().size() > kLargestMessage || !model.ParseFromString(mapped.text()) || !model.has_graph())
    throw InputError("this is not an ONNX model, or it is cut short");
  const fs::path folder = fs::canonical(fs::absolute(file).parent_path());
  const onnx::GraphProto& graph = model.graph();

  Document document;
  for (const auto& set : model.opset_import()) {
    if (is_standard(set.domain())) document.opset = static_cast<int>(set.version());
  }
  for (const onnx::TensorProto& tensor : graph.initializer())
    tensors[tensor.name()] = read_tensor(tensor, folder);
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (!tensors.contains(input.name())) document.inputs.push_back(read_port(input));
  }
  for (const onnx::ValueInfoProto& output : graph.output()) document.outputs.push_back(read_port(output));
  for (const onnx::NodeProto& node : graph.node()) {
    const std::string type =
        is_standard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
    if (node.output().empty()) throw InputError(fmt::format("a {} operator has no output", type));
    if (type == "Constant" && node.attribute_size() == 1) {
      tensors[node.output(0)] = read_constant(node.attribute(0), folder);
      continue;
    }
    Operator& op = document.operators.emplace_back(Operator{type,
                                                            {node.input().begin(), node.input().end()},
                                                            {node.output().begin(), node.output().end()},
                                                            {},
                                                            node.name()});
    for (const onnx::AttributeProto& value : node.attribute())
      op.attributes.set(value.name(), read_attribute(value));
  }
  return document;
}

void write_document(const Document& document, const std::filesystem::path& file) {
  onnx::ModelProto model;
  model.set_ir_version(ir_version(document.opset));
  model.add_opset_import()->set_version(document.opset);
  model.set_producer_name("vega");
  model.set_producer_version(VEGA_VERSION);
  onnx::GraphProto& graph = *model.mutable_graph();
  graph.set_name("model");
  for (const Port& port : document.inputs) fill(*graph.add_input(), port);
  for (const Port& port : document.outputs) fill(*graph.add_output(), port);
  for (const auto& [name, constant] : document.constants) {
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(static_cast<int>(constant.element));
    for (const std::int64_t size : constant.shape) tensor.add_dims(size);
    tensor.set_raw_data(constant.bytes);
  }
  for (const Operator& op : document.operators) {
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type(op.type);
    if (!op.name.empty()) node.set_name(op.name);
    for (const std::string& name : op.inputs) node.add_input(name);
    for (const std::string& name : op.outputs) node.add_output(name);
    for (const auto& [name, value] : op.attributes.as_map()) fill(*node.add_attribute(), name, value);
  }
  if (model.ByteSizeLong() > kLargestMessage)
    throw InputError("the model does not fit into ONNX's limit of 2 GB");
  write_file(file, model.SerializeAsString());
}

}  // namespace vega::onnx_format
