#include "plugins/script_runner/checkpoint_folder.hpp"

#include <algorithm>

#include "vega/error.hpp"
#include "vega/files.hpp"
#include "vega/tensor.hpp"

namespace vega::script {

namespace fs = std::filesystem;

/// The archive is safetensors, with the bytes of each file under its path.
void pack_folder(const fs::path& folder, const fs::path& archive) {
  TensorFile content{.metadata = {{"script_checkpoint", "1"}}};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    const MappedFile file(entry);
    Tensor& tensor = content.tensors[entry.path().lexically_relative(folder)];
    tensor = Tensor(DType::u8, {std::ssize(file.bytes())});
    std::ranges::copy(file.bytes(), tensor.bytes.begin());
  }
  write_safetensors(archive, content);
}

void restore_folder(const fs::path& folder, const fs::path& archive) {
  fs::remove_all(folder);
  fs::create_directories(folder);
  if (archive.empty()) return;
  for (const auto& [name, tensor] : read_safetensors(archive).tensors) {
    const fs::path inside = name;
    if (inside.is_absolute() || std::ranges::count(inside, "..") > 0)
      throw InputError(Origin{archive}, "'{}' lies outside the checkpoint folder", name);
    write_file(folder / inside, {std::span(tensor.bytes)});
  }
}

}  // namespace vega::script
