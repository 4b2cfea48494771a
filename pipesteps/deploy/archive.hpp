#pragma once

#include <filesystem>

namespace vega::deploy {

/// Writes a `.tar.gz` that unpacks to `model/`, with the files of `folder`. Equal files give equal bytes.
void write_archive(const std::filesystem::path& folder, const std::filesystem::path& file);

}  // namespace vega::deploy
