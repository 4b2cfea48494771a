#include "vega/weights_file.hpp"

#include "vega/class_factory.hpp"
#include "vega/files.hpp"

namespace vega {
namespace {

/// The header, a JSON map, follows its length.
bool is_safetensors(std::string_view content) {
  constexpr std::size_t kHeaderStart = sizeof(std::uint64_t);
  return content.size() > kHeaderStart && content[kHeaderStart] == '{' && content[kHeaderStart - 1] == '\0';
}

}  // namespace

WeightsReader::~WeightsReader() = default;

Weights read_weights(const ClassFactory& factory, const std::filesystem::path& file) {
  const MappedFile mapped(file);
  const Origin origin{file.string()};
  if (is_safetensors(mapped.text())) return read_safetensors(file).tensors;
  for (const ClassInfo* info : factory.classes(WeightsReader::kKind)) {
    const auto reader = factory.create<WeightsReader>(ClassSpec::flat(info->name));
    if (!reader->recognises(mapped.text())) continue;
    try {
      return reader->read(mapped.text(), file);
    } catch (const InputError& error) {
      throw InputError(origin, "{}", error.what());
    }
  }
  if (mapped.text().starts_with("version https://git-lfs"))
    throw InputError(origin, "this is a Git LFS pointer; fetch the weights with 'git lfs pull'");
  throw InputError(origin, "this is neither a safetensors file nor one that 'vega list {}' has a reader for",
                   WeightsReader::kKind);
}

}  // namespace vega
