#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "vega/plugin.hpp"

namespace vega {

/// Loads a plugin for good, checks what it was built against, and returns its classes.
std::vector<ClassInfo> load_library(const std::filesystem::path& library);

/// The classes of a library without loading it, if it has a current manifest.
std::optional<std::vector<ClassInfo>> read_manifest(const std::filesystem::path& library);

/// Tells one build of a library from another. It stays when the file is copied, stripped or given another
/// RPATH, provided that it was linked with `--build-id`.
std::string build_id(const std::filesystem::path& library);

}  // namespace vega
