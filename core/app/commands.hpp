#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "vega/class_factory.hpp"
#include "vega/pipeline.hpp"

namespace vega::app {

/// Runs or plans a pipeline, and returns the exit status. `words` is the command line, for a hint to resume.
int run_command(PipelineOptions options, bool dry_run, const std::vector<std::string>& words);

/// What `list_command` takes for a kind.
std::vector<std::string> listed_kinds(const ClassFactory& factory);
/// Prints all classes, those of a kind, or the parameters of one.
void list_command(const std::string& kind, const std::string& name,
                  const std::vector<std::filesystem::path>& plugins);

}  // namespace vega::app
