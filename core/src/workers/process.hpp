#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "vega/descriptor.hpp"
#include "vega/value.hpp"

namespace vega {

/// Starts each line that a worker sends, since a launcher may print lines of its own between them.
inline constexpr std::string_view kReplyMark = "vega> ";

/// Reads JSON lines as they come.
class LineReader {
 public:
  /// Waits for input and adds its complete lines that start with `mark`. False at the end of the input.
  bool read(int descriptor, std::string_view mark, std::vector<Value>& lines);

 private:
  std::string unread_;
};

/// A freshly started worker program in a process group of its own. Requests go to its standard input and
/// replies come from its standard output, as JSON lines.
class WorkerProcess {
 public:
  /// `launcher`, if any, is the command that starts the worker. Its standard error is appended to `log`.
  WorkerProcess(const std::vector<std::string>& launcher, const std::vector<std::string>& arguments,
                const std::filesystem::path& log);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { end(); }

  [[nodiscard]] int descriptor() const { return channel_.get(); }
  /// A worker that has died is noticed by `receive`.
  void send(const Value& request) const;
  /// Waits for output and adds its complete replies. False once the worker has ended.
  bool receive(std::vector<Value>& replies) { return reader_.read(channel_.get(), kReplyMark, replies); }
  /// Kills what is left of its group, and returns its status as `waitpid` gives it.
  int end();

 private:
  pid_t pid_ = 0;
  int status_ = 0;
  Descriptor channel_;
  LineReader reader_;
};

}  // namespace vega
