#pragma once

#include <filesystem>

#include "vega/image_dataset.hpp"

namespace vega::images {

/// Gives upright RGB bytes, with what is transparent laid over white. It works in the caller's thread, and in
/// several at once. Each fault is an InputError that names the file.
void decode(const std::filesystem::path& file, Picture& into);

/// What `decode` would give, from the header alone.
ImageFormat format_of(const std::filesystem::path& file);

}  // namespace vega::images
