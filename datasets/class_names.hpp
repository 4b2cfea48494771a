#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace vega::datasets {

/// Reads UTF-8 text with a name on each line. Blank lines, and spaces around a name, do not count.
/// Anything but `count` names is an InputError that names the file.
std::vector<std::string> read_class_names(const std::filesystem::path& file, std::size_t count);

}  // namespace vega::datasets
