#include "plugins/pth_exporter/state_dict_pickle.hpp"

#include <cstdint>
#include <string_view>

namespace vega::pth {
namespace {

/// The opcodes of pickle's protocol 2 that a state dict needs. PyTorch's restricted reader knows them all.
enum class Opcode : unsigned char {
  protocol = 0x80,
  global = 'c',
  mark = '(',
  tuple = 't',
  empty_tuple = ')',
  text = 'X',
  integer = 'J',
  no = 0x89,
  persistent_id = 'Q',
  reduce = 'R',
  set_items = 'u',
  stop = '.',
};

std::string code(Opcode opcode) { return {static_cast<char>(opcode)}; }

/// The graph's limits keep every count within the 31 bits that this has.
std::string little_endian(std::uint32_t number) {
  return {static_cast<char>(number), static_cast<char>(number >> 8U), static_cast<char>(number >> 16U),
          static_cast<char>(number >> 24U)};
}

std::string integer(std::int64_t number) { return code(Opcode::integer) + little_endian(number); }
std::string text(const std::string& value) {
  return code(Opcode::text) + little_endian(value.size()) + value;
}
std::string tuple(const std::string& items) { return code(Opcode::mark) + items + code(Opcode::tuple); }

std::string global(const std::string& module, const std::string& name) {
  return code(Opcode::global) + module + '\n' + name + '\n';
}

std::string ordered_dict() {
  return global("collections", "OrderedDict") + code(Opcode::empty_tuple) + code(Opcode::reduce);
}

std::string tensor(const Tensor& value, std::size_t position) {
  std::string sizes;
  std::string strides;
  std::int64_t stride = element_count(value.shape);
  for (const std::int64_t size : value.shape) {
    sizes += integer(size);
    strides += integer(stride /= size);
  }
  const std::string storage =
      tuple(text("storage") + global("torch", value.dtype == DType::i64 ? "LongStorage" : "FloatStorage") +
            text(std::to_string(position)) + text("cpu") + integer(element_count(value.shape))) +
      code(Opcode::persistent_id);
  // The arguments are storage, offset, size, stride, requires_grad and hooks.
  return global("torch._utils", "_rebuild_tensor_v2") +
         tuple(storage + integer(0) + tuple(sizes) + tuple(strides) + code(Opcode::no) + ordered_dict()) +
         code(Opcode::reduce);
}

}  // namespace

std::string pickle(const StateDict& tensors) {
  std::string stream = code(Opcode::protocol) + '\2' + ordered_dict() + code(Opcode::mark);
  for (std::size_t i = 0; i < tensors.size(); ++i)
    stream += text(tensors[i].first) + tensor(*tensors[i].second, i);
  return stream + code(Opcode::set_items) + code(Opcode::stop);
}

}  // namespace vega::pth
