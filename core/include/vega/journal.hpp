#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "vega/task_view.hpp"

namespace vega {

/// The state of a task, as append-only JSON lines with one writer. Each line ends with its checksum.
class Journal {
 public:
  using Sink = std::function<void(const Value& event)>;
  /// Sees every event once the task has taken it in. `task.live` is false for those of earlier runs.
  using Follower = std::function<void(const Value& event, const TaskView& task)>;

  /// Opens or creates the file, locks it and reads it. A torn end is cut off; damage before that, a newer
  /// format and a second writer are InputErrors.
  explicit Journal(const std::filesystem::path& file, Follower follower = {});
  ~Journal();

  /// The first event of a journal, or null if there is none to read.
  static Value header(const std::filesystem::path& file);

  /// Live until a `run_end` is appended.
  [[nodiscard]] const TaskView& view() const;
  [[nodiscard]] const TaskState& state() const { return view().state; }
  [[nodiscard]] bool empty() const;

  /// Stamps an event with the time, takes it into the state and writes it.
  void append(Value event);
  /// As `append`, but the event waits for the next `commit` or `append`. A later reader finds all that were
  /// written together, or none.
  void stage(Value event);
  void commit();
  /// Waits until the disk has everything. `append` does so too, about once a second.
  void sync();

 private:
  struct File;
  std::unique_ptr<File> file_;
};

inline constexpr int kJournalFormat = 1;

}  // namespace vega
