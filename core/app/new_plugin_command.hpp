#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace vega::app {

/// The kinds that have a template, in order.
std::vector<std::string> plugin_kinds();

/// Writes a project with a class of this kind into the new `folder`, after which plugin and class are named.
void new_plugin_command(const std::filesystem::path& folder, const std::string& kind);

}  // namespace vega::app
