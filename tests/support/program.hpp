#pragma once

// Runs the real `vega`. A test that uses this NEEDS vega_product.

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/support.hpp"

namespace vega::test {

using Words = std::vector<std::string>;

struct Outcome {
  /// As a shell gives it: 128 plus the signal, if one ended the program.
  int status = 0;
  std::string out;
  std::string err;
};

/// A program that runs in `folder`. It is killed if it outlives this object.
class Process {
 public:
  Process(Words command, const std::filesystem::path& folder);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  void signal(int number) const;
  [[nodiscard]] bool running();
  Outcome wait();

 private:
  void reap(int options);

  TempFolder output_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

/// A CSV file without quoted line breaks, as a map from column to cell for each row.
using CsvRow = std::map<std::string, std::string>;
std::vector<CsvRow> read_csv(const std::filesystem::path& file);

/// Asks until `condition` holds, and returns false if it has not within a minute.
bool eventually(const std::function<bool()>& condition);
/// The processes that `parent` has started, at any depth.
std::vector<pid_t> descendants(pid_t parent);
bool is_alive(pid_t process);

/// A folder in which a user runs vega.
class Workplace : public TempFolder {
 public:
  static std::filesystem::path program() { return build_folder() / "bin" / "vega"; }

  /// Returns the file's path.
  std::filesystem::path write(const std::filesystem::path& name, const std::string& content) const;
  [[nodiscard]] Process start(Words arguments) const;
  [[nodiscard]] Outcome vega(Words arguments) const { return start(std::move(arguments)).wait(); }
  /// Writes `config.yaml` and runs it as the task `id`.
  [[nodiscard]] Outcome run(const std::string& config, Words more = {}, const std::string& id = "t") const;

  [[nodiscard]] std::filesystem::path task(const std::string& id = "t") const { return *this / "tasks" / id; }
  [[nodiscard]] std::filesystem::path output(const std::string& step, const std::string& id = "t") const {
    return task(id) / "output" / step;
  }
  [[nodiscard]] std::vector<CsvRow> trials(const std::string& step, const std::string& id = "t") const {
    return read_csv(output(step, id) / "trials.csv");
  }
  /// The journal's events of one kind, or all. It may be in use.
  [[nodiscard]] std::vector<Value> events(const std::string& kind = {}, const std::string& id = "t") const;
};

/// For `ASSERT_TRUE(succeeded(outcome))`, which shows what the program printed if it did not.
testing::AssertionResult succeeded(const Outcome& outcome);
/// Whether it ended with this status and said all of `phrases` on stderr.
testing::AssertionResult ended_with(const Outcome& outcome, int status, const Words& phrases);

}  // namespace vega::test
