#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace vega::app {

struct InitArguments {
  std::filesystem::path data;
  std::string target;
  std::filesystem::path weights;
};

/// Prints a config for the data. Each of `assignments` is `KEY=VALUE`, for `dataset.common`.
void init_command(const InitArguments& arguments, const std::vector<std::string>& assignments,
                  const std::vector<std::filesystem::path>& plugins);

}  // namespace vega::app
