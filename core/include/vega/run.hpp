#pragma once

// A pipeline in one call:
//
//     const vega::RunResult result = vega::run("config.yaml", {"general.seed=3"});
//     const vega::Predictor model(result.model);

#include <filesystem>
#include <string>
#include <vector>

#include "vega/pipeline.hpp"

namespace vega {

struct RunResult {
  /// The task's folder.
  std::filesystem::path task;
  /// The bundle for a `Predictor`. Empty if the pipeline makes none.
  std::filesystem::path model;
  /// What `vega status TASK --json` prints.
  Value summary;
};

/// Does what `vega CONFIG --set KEY=VALUE...` does, but leaves the signals alone. Whatever is wrong with the
/// config or the data is an InputError, and a step that fails is another `std::exception`.
RunResult run(const std::filesystem::path& config, const std::vector<std::string>& assignments = {});
/// For resuming, plugins, following events and stopping.
RunResult run(PipelineOptions options);

}  // namespace vega
