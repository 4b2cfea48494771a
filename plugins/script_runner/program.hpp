#pragma once

#include <sys/types.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace vega::script {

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
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  pid_t guard_ = 0;
  std::unique_ptr<std::FILE, Close> output_;
};

}  // namespace vega::script
