#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace vega::pruning {

/// Runs the command, without a shell, and returns the number on the last line that it prints. `model` takes
/// the place of each `{model}`, or else becomes the last argument.
double time_by_command(std::vector<std::string> command, const std::filesystem::path& model);

struct Timing {
  double share = 1;
  double milliseconds = 0;
};

/// About the largest share from `least` to `most` whose time is within `limit`; if there is none, `least`.
Timing largest_within(double limit, double least, double most, const std::function<double(double)>& time);

}  // namespace vega::pruning
