#include "plugins/pth_importer/state_dict.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "vega/error.hpp"

namespace vega::pth {
namespace {

using pickle::Object;
using Kind = Object::Kind;

std::optional<StoredType> stored_type(std::string_view storage_class) {
  using enum StoredType;
  static const std::map<std::string_view, StoredType> types{
      {"BoolStorage", boolean}, {"ByteStorage", u8},   {"CharStorage", i8},  {"ShortStorage", i16},
      {"IntStorage", i32},      {"LongStorage", i64},  {"HalfStorage", f16}, {"BFloat16Storage", bf16},
      {"FloatStorage", f32},    {"DoubleStorage", f64}};
  const auto found = types.find(storage_class);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

bool makes_tensor(std::string_view name) { return name == "_rebuild_tensor_v2" || name == "_rebuild_tensor"; }
bool makes_parameter(std::string_view name) {
  return name == "_rebuild_parameter" || name == "_rebuild_parameter_with_state";
}

/// If `object` is a tensor: its storage, offset, shape and strides.
const Object* view_of(const Object& object) {
  const bool wrapped = object.kind == Kind::call && makes_parameter(object.name());
  const Object& tensor = wrapped ? (*object.arguments)[0] : object;
  return tensor.kind == Kind::call && makes_tensor(tensor.name()) ? tensor.arguments : nullptr;
}

/// Calls `action` with each entry of a dict that has a string for its key.
template <class Action>
void for_each_entry(const Object& dict, const Action& action) {
  if (dict.kind != Kind::dict) return;
  for (std::size_t i = 0; i < dict.items.size(); i += 2) {
    if (dict.items[i]->kind == Kind::text) action(dict.items[i]->text, *dict.items[i + 1]);
  }
}

bool holds_tensors(const Object& dict) {
  bool found = false;
  for_each_entry(dict,
                 [&](std::string_view /*key*/, const Object& value) { found |= view_of(value) != nullptr; });
  return found;
}

/// A checkpoint holds the state dict beside the optimizer's state, the epoch and the like.
const Object& find_state_dict(const Object& root) {
  constexpr std::size_t kMostCheckpointEntries = 200;
  if (root.kind != Kind::dict) throw InputError("it holds no dict; save model.state_dict()");
  for (const char* key : {"state_dict", "model_state_dict", "model", "weight"}) {
    if (const Object* inner = root.find(key); inner != nullptr && holds_tensors(*inner)) return *inner;
  }
  std::vector<std::string> keys;
  const Object* only = &root;
  if (root.items.size() / 2 <= kMostCheckpointEntries) {
    for_each_entry(root, [&](std::string_view key, const Object& value) {
      if (!holds_tensors(value)) return;
      keys.push_back(pickle::quoted(key));
      only = &value;
    });
  }
  if (keys.size() > 1) {
    throw InputError(Origin{}, "it holds state dicts under {}; save the one that you mean by itself",
                     fmt::join(keys, " and "));
  }
  if (!holds_tensors(*only)) throw InputError("it holds no tensors; save model.state_dict()");
  return *only;
}

Shape sizes_in(const Object& tuple) {
  constexpr std::size_t kMostDimensions = 16;
  if (tuple.as_sequence().size() > kMostDimensions)
    throw InputError(Origin{}, "it has more than {} dimensions", kMostDimensions);
  Shape sizes;
  for (const Object* size : tuple.as_sequence()) sizes.push_back(size->as_integer());
  return sizes;
}

/// A tensor's place in its storage, checked.
class View {
 public:
  View(const Object& arguments, const Storages& storages)
      : storage_(arguments[0]),
        offset_(arguments[1].as_integer()),
        shape_(sizes_in(arguments[2])),
        strides_(sizes_in(arguments[3])) {
    const auto found = storages.find(storage_.key);
    if (found == storages.end()) throw InputError("its numbers are missing");
    numbers_ = found->second;
    if (!fits()) throw InputError("its shape does not fit its numbers");
  }

  /// With a side of 0 counted as 1, so that a bound on this also bounds every product of sides.
  [[nodiscard]] double bytes() const {
    auto count = static_cast<double>(size_of(storage_.type));
    for (const std::int64_t side : shape_) count *= std::max(static_cast<double>(side), 1.0);
    return count;
  }

  [[nodiscard]] Tensor read() const {
    std::string dense;
    if (element_count(shape_) > 0) append(0, offset_, dense);
    return widened(storage_.type, shape_, std::as_bytes(std::span(dense)));
  }

 private:
  [[nodiscard]] bool fits() const {
    if (shape_.size() != strides_.size() || offset_ < 0) return false;
    // Exact for all that could fit into a file, and free of overflow.
    auto last = static_cast<double>(offset_);
    for (std::size_t i = 0; i < shape_.size(); ++i) {
      if (shape_[i] < 0 || strides_[i] < 0) return false;
      last += static_cast<double>(shape_[i] - 1) * static_cast<double>(strides_[i]);
    }
    const std::size_t count = numbers_.size() / size_of(storage_.type);
    return std::ranges::count(shape_, 0) > 0 || last < static_cast<double>(count);
  }

  /// The length of the part from `axis` on if it lies in one piece, or else 0.
  [[nodiscard]] std::int64_t run_from(std::size_t axis) const {
    std::int64_t length = 1;
    for (std::size_t i = shape_.size(); i-- > axis; length *= shape_[i]) {
      if (shape_[i] > 1 && strides_[i] != length) return 0;
    }
    return length;
  }

  void append(std::size_t axis, std::int64_t first, std::string& dense) const {
    const std::size_t width = size_of(storage_.type);
    if (const std::int64_t length = run_from(axis); length > 0) {
      dense += numbers_.substr(first * width, length * width);
      return;
    }
    for (std::int64_t i = 0; i < shape_[axis]; ++i) append(axis + 1, first + (i * strides_[axis]), dense);
  }

  Storage storage_;
  std::int64_t offset_;
  Shape shape_;
  Shape strides_;
  std::string_view numbers_;
};

}  // namespace

bool describes_tensors(std::string_view module, std::string_view name) {
  if (module == "torch._utils") return makes_tensor(name) || makes_parameter(name);
  if (module == "torch" && (name == "Size" || name == "device")) return true;
  if ((module == "torch" || module == "torch.cuda") && stored_type(name)) return true;
  if (module.starts_with("torch.nn") || module.starts_with("torchvision") || module == "__main__") {
    throw InputError(Origin{}, "it holds a whole {}, whose code is never run; save model.state_dict()",
                     pickle::quoted(fmt::format("{}.{}", module, name)));
  }
  return false;
}

Storage::Storage(const Object& reference) {
  // The id is ('storage', class, key, device, length), and in the older format also the part of it to use.
  constexpr std::size_t kPart = 5;
  if (reference.kind != Kind::persistent) throw InputError("it has no storage");
  const Object& id = *reference.arguments;
  const std::optional<StoredType> known = stored_type(id[1].name());
  if (!known) throw InputError("its storage is of no known type");
  if (id.items.size() > kPart && id[kPart].kind != Kind::other)
    throw InputError(
        "it has a view of a storage, as early releases of PyTorch wrote; load and save it again");
  key = id[2].as_text();
  type = *known;
}

Weights state_dict_of(const Object& root, const Storages& storages, std::size_t most_bytes) {
  Weights weights;
  double used = 0;
  for_each_entry(find_state_dict(root), [&](std::string_view name, const Object& value) {
    try {
      const Object* arguments = view_of(value);
      if (arguments == nullptr) return;
      const View view(*arguments, storages);
      used += view.bytes() + static_cast<double>(name.size());
      if (used > static_cast<double>(most_bytes))
        throw InputError("the tensors are far larger than the file");
      weights[std::string(name)] = view.read();
    } catch (const InputError& error) {
      throw InputError(Origin{}, "the tensor {}: {}", pickle::quoted(name), error.what());
    }
  });
  return weights;
}

}  // namespace vega::pth
