#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "vega/value.hpp"

namespace vega {

/// A value for a key, from the command line.
struct Override {
  std::string key;
  Value value;

  /// From `a.b=v`, where `v` is YAML.
  static Override parse(const std::string& assignment);
};

struct ConfigSources {
  /// Later files are laid over earlier ones.
  std::vector<std::filesystem::path> files;
  /// Each replaces the value of every key of its name, at any depth. `dataset.type` names a key in a map.
  std::vector<Override> replacements;
  /// Each sets one dotted path. It holds for the section that it names and for those that refer to it.
  std::vector<Override> assignments;
};

/// The whole config, with overrides applied, `./` paths made absolute and every `ref` resolved.
/// `pipeline` is checked to name steps that exist.
Value load_config(const ConfigSources& sources);

}  // namespace vega
