#include <algorithm>
#include <array>
#include <cstring>

#include "vega/files.hpp"
#include "vega/tensor.hpp"
#include "vega/value.hpp"
#include "vega/weights_file.hpp"

namespace vega {
namespace {

/// In the order of `DType`.
constexpr std::array<std::string_view, 3> kTypeNames = {"U8", "F32", "I64"};
/// In the order of `StoredType`.
constexpr std::array<std::string_view, 10> kStoredNames = {"BOOL", "U8",  "I8",   "I16", "I32",
                                                           "I64",  "F16", "BF16", "F32", "F64"};
constexpr std::string_view kMetadataKey = "__metadata__";
/// The format's own limit.
constexpr std::uint64_t kLargestHeader = 100'000'000;

/// `unused` counts the bytes of `data` that no tensor has taken yet.
Tensor read_tensor(const std::string& name, const Value& entry, std::span<const std::byte> data,
                   std::int64_t& unused) {
  const std::string& type = entry.required("dtype").as_string();
  const auto* known = std::ranges::find(kStoredNames, type);
  if (known == kStoredNames.end())
    throw InputError(fmt::format("{} has the unsupported type {}", name, type));
  const auto stored = static_cast<StoredType>(known - kStoredNames.begin());

  Shape shape;
  auto size = static_cast<std::int64_t>(size_of(stored));
  for (const Value& side : entry.required("shape").as_list()) {
    shape.push_back(side.as_int());
    if (side.as_int() < 0 || __builtin_mul_overflow(size, side.as_int(), &size)) {
      throw InputError(fmt::format("{} has an impossible shape", name));
    }
  }
  const Value::List& offsets = entry.required("data_offsets").as_list();
  if (offsets.size() != 2 || offsets[0].as_int() < 0 || offsets[1].as_int() < offsets[0].as_int() ||
      offsets[1].as_int() > std::ssize(data) || offsets[1].as_int() - offsets[0].as_int() != size) {
    throw InputError(fmt::format("the data of {} is cut short or does not fit its shape", name));
  }
  if (size > unused) throw InputError("its tensors overlap");
  unused -= size;
  return widened(stored, std::move(shape), data.subspan(offsets[0].as_int(), size));
}

TensorFile parse(const MappedFile& file) {
  std::uint64_t header_size = 0;
  if (file.text().size() < sizeof header_size) throw InputError("it is too short");
  std::memcpy(&header_size, file.text().data(), sizeof header_size);
  if (header_size > std::min(kLargestHeader, file.text().size() - sizeof header_size)) {
    throw InputError("its header is cut short or missing");
  }
  const Value header = parse_json(file.text().substr(sizeof header_size, header_size));
  const auto data = file.bytes().subspan(sizeof header_size + header_size);

  TensorFile content;
  std::int64_t unused = std::ssize(data);
  for (const auto& [name, entry] : header.as_map()) {
    if (name == kMetadataKey) {
      for (const auto& [key, text] : entry.as_map()) content.metadata[key] = text.as_string();
    } else {
      content.tensors[name] = read_tensor(name, entry, data, unused);
    }
  }
  return content;
}

}  // namespace

TensorFile read_safetensors(const std::filesystem::path& file) {
  const MappedFile mapped(file);
  try {
    return parse(mapped);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} is not a sound safetensors file: {}", file.string(), error.what()));
  }
}

void write_safetensors(const std::filesystem::path& file, const TensorFile& content) {
  Value::Map header;
  if (!content.metadata.empty()) {
    header.emplace_back(kMetadataKey, Value::Map(content.metadata.begin(), content.metadata.end()));
  }
  std::vector<std::span<const std::byte>> parts(2);
  std::size_t offset = 0;
  for (const auto& [name, tensor] : content.tensors) {
    header.emplace_back(name,
                        Value::Map{{"dtype", kTypeNames.at(static_cast<std::size_t>(tensor.dtype))},
                                   {"shape", Value::list_of(tensor.shape)},
                                   {"data_offsets", Value::List{offset, offset + tensor.bytes.size()}}});
    offset += tensor.bytes.size();
    parts.emplace_back(tensor.bytes);
  }
  std::string text = to_json(std::move(header));
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t header_size = text.size();
  parts[0] = std::as_bytes(std::span(&header_size, 1));
  parts[1] = std::as_bytes(std::span(text));
  write_file(file, parts);
}

}  // namespace vega
