#pragma once

#include <filesystem>

#include "base/repeater.hpp"
#include "vega/descriptor.hpp"

namespace vega {

/// A journal, open for its one writer. On one machine a file lock decides who that is. A lock can outlive a
/// dead machine, or be unknown to the others, so the writer also keeps touching the file to show that it
/// lives.
class JournalLock {
 public:
  /// Another writer that lives is an InputError.
  explicit JournalLock(const std::filesystem::path& file);

  [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }
  /// Throws if the journal has been deleted, or a run elsewhere has taken this one for dead.
  void confirm() const;

 private:
  std::filesystem::path file_;
  Descriptor descriptor_;
  Repeater touching_;
};

/// Whether the journal's last run began on another machine, so that its lock says nothing here.
bool last_ran_elsewhere(const std::filesystem::path& file);
/// Whether a writer has touched it so lately that it may live.
bool is_kept_fresh(const std::filesystem::path& file);

}  // namespace vega
