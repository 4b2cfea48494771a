#include "pipesteps/pruning/latency.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>

#include "vega/descriptor.hpp"
#include "vega/error.hpp"
#include "vega/files.hpp"
#include "vega/process.hpp"

namespace vega::pruning {
namespace {

namespace fs = std::filesystem;

/// The search ends when a share that is fast enough and one that is not are within this ratio.
constexpr double kNearEnough = 1.04;
/// Time falls more slowly than operations do, so each try goes this much further than it would have to.
constexpr double kOvershoot = 0.8;

std::string_view last_line(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  text.remove_prefix(text.find_last_of("\r\n") + 1);
  return text.substr(std::min(text.size(), text.find_first_not_of(" \t")));
}

}  // namespace

double time_by_command(std::vector<std::string> command, const fs::path& model) {
  const std::vector<std::string> given = command;
  for (std::string& word : command) boost::replace_all(word, "{model}", model.string());
  if (command == given) command.push_back(model);
  const fs::path output = fs::path(model).replace_extension(".txt");
  const Descriptor nothing("/dev/null", O_RDONLY);
  const Descriptor printing(output, O_WRONLY | O_CREAT | O_TRUNC);
  if (const int status = wait_for(spawn(command, {.input = nothing.get(), .output = printing.get()}));
      status != 0) {
    throw std::runtime_error(WIFEXITED(status)
                                 ? fmt::format("latency_command ended with status {}", WEXITSTATUS(status))
                                 : fmt::format("latency_command was ended by signal {}", WTERMSIG(status)));
  }
  const std::string printed = read_file(output);
  const std::string_view line = last_line(printed);
  double milliseconds = 0;
  const char* end = std::from_chars(line.begin(), line.end(), milliseconds).ptr;
  if (end == line.end() && std::isfinite(milliseconds) && milliseconds > 0) return milliseconds;
  throw std::runtime_error(fmt::format(
      "the last line that latency_command prints must be the milliseconds alone, above 0; it was {:?}",
      line.substr(0, 100)));
}

Timing largest_within(double limit, double least, double most, const std::function<double(double)>& time) {
  Timing slow{most, time(most)};
  Timing fast = slow;
  while (fast.milliseconds > limit && fast.share > least) {
    slow = fast;
    fast.share = std::max(least, kOvershoot * slow.share * limit / slow.milliseconds);
    fast.milliseconds = time(fast.share);
  }
  while (fast.milliseconds <= limit && slow.share > kNearEnough * fast.share) {
    const double share = std::sqrt(fast.share * slow.share);
    const double milliseconds = time(share);
    (milliseconds <= limit ? fast : slow) = {share, milliseconds};
  }
  return fast;
}

}  // namespace vega::pruning
