#include "pipesteps/support/checkpoints.hpp"

#include <algorithm>
#include <set>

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
  std::set<std::string> kept;
  if (keep >= Keep::best) kept.insert(trial.epochs[trial.best].checkpoint);
  if (keep >= Keep::best_and_last) kept.insert(trial.epochs.back().checkpoint);
  if (keep >= Keep::best_and_last_two && trial.epochs.size() > 1)
    kept.insert(trial.epochs.end()[-2].checkpoint);
  for (const fs::path& file : fs::directory_iterator(folder, absent)) {
    const std::string name = file.filename();
    if (kept.contains(name)) continue;
    if (std::ranges::find(trial.epochs, name, &EpochRecord::checkpoint) != trial.epochs.end())
      fs::remove(file);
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
