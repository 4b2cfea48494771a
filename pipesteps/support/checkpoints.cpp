#include "pipesteps/support/checkpoints.hpp"

#include <unordered_set>

#include "vega/files.hpp"

namespace vega::steps {

namespace fs = std::filesystem;

std::string inherited_name(const EpochRecord& of_parent) { return "inherited_" + of_parent.checkpoint; }

bool is_intact(const fs::path& file, const std::string& expected_checksum) {
  return fs::is_regular_file(file) && file_checksum(file) == expected_checksum;
}

void thin_checkpoints(const fs::path& folder, const TrialRecord& trial, Keep keep) {
  std::error_code absent;
  if (keep == Keep::none) fs::remove_all(folder / "checkpoint", absent);
  if (trial.epochs.empty()) return;
  // One pass over the epochs for all files, since this runs after each epoch and a worker may be far ahead.
  std::unordered_set<std::string> spare;
  for (const fs::path& file : fs::directory_iterator(folder, absent)) spare.insert(file.filename());
  if (keep >= Keep::best) spare.erase(trial.epochs[trial.best].checkpoint);
  if (keep >= Keep::best_and_last) spare.erase(trial.epochs.back().checkpoint);
  if (keep >= Keep::best_and_last_two && trial.epochs.size() > 1)
    spare.erase(trial.epochs.end()[-2].checkpoint);
  for (const EpochRecord& epoch : trial.epochs) {
    if (spare.erase(epoch.checkpoint) > 0) fs::remove(folder / epoch.checkpoint);
  }
}

void discard_checkpoints(const fs::path& folder, const TrialRecord& trial) {
  thin_checkpoints(folder, trial, Keep::none);
  if (!trial.parent) return;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(folder, absent)) {
    if (file.filename().string().starts_with(inherited_name({}))) fs::remove(file);
  }
}

}  // namespace vega::steps
