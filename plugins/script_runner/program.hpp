#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plugins/script_runner/file.hpp"

namespace vega::script {

/// The file that a shell would run for `name`, if there is one.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// A user's program, under a guard that ends it and all its children when this object or this process ends.
class Program {
 public:
  /// `variables` are laid over this process's environment.
  Program(std::vector<std::string> command, const std::filesystem::path& folder,
          const std::map<std::string, std::string>& variables);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// The next line of its standard output, which is also copied to ours. Nothing once it has ended.
  std::optional<std::string> read_line();
  /// Waits for its end, and returns its status as a shell would give it.
  int wait();

 private:
  pid_t guard_ = 0;
  File output_;
};

}  // namespace vega::script
