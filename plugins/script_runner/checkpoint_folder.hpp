#pragma once

// A script saves what it likes into a folder, and the runner keeps checkpoints as single files.

#include <filesystem>

namespace vega::script {

void pack_folder(const std::filesystem::path& folder, const std::filesystem::path& archive);
/// Makes `folder` hold just what was packed; without an archive, nothing.
void restore_folder(const std::filesystem::path& folder, const std::filesystem::path& archive);

}  // namespace vega::script
