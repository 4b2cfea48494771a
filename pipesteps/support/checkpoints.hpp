#pragma once

#include <filesystem>
#include <string>

#include "vega/task_state.hpp"

namespace vega::steps {

/// A trial's copy of the checkpoint that it took over from its parent.
std::string inherited_name(const EpochRecord& of_parent);

bool is_intact(const std::filesystem::path& file, const std::string& expected_checksum);

enum class Keep : std::uint8_t { none, best, best_and_last, best_and_last_two };

/// Deletes the other checkpoints that the journal names. One that is needed after all is trained again.
/// `Keep::none` also deletes the folder `checkpoint`, in which a trainer may hold its state unpacked.
void thin_checkpoints(const std::filesystem::path& folder, const TrialRecord& trial, Keep keep);

/// For a trial that will never be needed again: deletes all its checkpoints, and the one that it took over.
void discard_checkpoints(const std::filesystem::path& folder, const TrialRecord& trial);

}  // namespace vega::steps
