#pragma once

// Vega's files for a model in a folder: desc_<id>.json, hps_<id>.json, performance_<id>.json and model_<id>.

#include <filesystem>
#include <string_view>
#include <vector>

#include "vega/task_state.hpp"

namespace vega::steps {

/// Such as `desc_3.json`.
std::filesystem::path model_file(const std::filesystem::path& folder, std::string_view stem, TrialId id,
                                 std::string_view extension = ".json");

void write_model_files(const std::filesystem::path& folder, const Handover& model,
                       const Metrics& performance);

/// By id. One without a description has hyperparameters alone.
std::vector<Handover> read_model_files(const std::filesystem::path& folder);

/// A file of nested maps, as dotted keys. Those that belong to one training alone are left out.
Value read_hyperparameters(const std::filesystem::path& file);

}  // namespace vega::steps
