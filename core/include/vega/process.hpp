#pragma once

// This process's surroundings, and starting other programs.

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vega {

/// Empty if it is not set.
std::string_view environment(const char* name);
std::string host_name();
/// The file that a shell would run for `name`, if there is one.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// How a program starts. What is not given is as in this process.
struct Launch {
  enum class Group : std::uint8_t { ours, own_group, own_session };

  /// Descriptors for its standard streams.
  std::optional<int> input;
  std::optional<int> output;
  std::optional<int> errors;
  std::filesystem::path folder;
  /// Laid over this process's environment.
  std::map<std::string, std::string> variables;
  Group group = Group::ours;
};

/// Starts a program, with no shell between. Failure is a `std::system_error` that names it.
pid_t spawn(std::vector<std::string> command, const Launch& launch);
/// Waits for a child's end, and returns its status as `waitpid` gives it.
int wait_for(pid_t child);

}  // namespace vega
