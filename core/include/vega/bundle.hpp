#pragma once

// A folder with all that a trained model needs. `docs/deploying.md` describes its files.

#include <filesystem>
#include <string>
#include <vector>

#include "vega/batch.hpp"
#include "vega/class_factory.hpp"
#include "vega/graph.hpp"

namespace vega {

struct Bundle {
  static constexpr int kVersion = 1;
  static constexpr std::string_view kManifest = "manifest.json";

  struct Format {
    /// Such as `onnx`.
    std::string name;
    std::string file;
    /// The `Backend` class that runs it, and the library in which it was checked.
    std::string backend;
    std::string library;
    /// `float32` or `int8`.
    std::string precision;
  };

  /// Reads a bundle, or that of a task folder. One that is damaged or newer, or needs a class that `factory`
  /// lacks, is an InputError. It loads no library but those of the classes that `factory` already knows.
  static Bundle read(const ClassFactory& factory, const std::filesystem::path& path);
  /// Describes the bundle in `folder`, whose other files must be there already.
  void write(const ClassFactory& factory) const;

  std::filesystem::path folder;
  Graph graph;
  Signature signature;
  /// From `DataSource::input_recipe`.
  Value preprocessing;
  /// The first that can be run is the default.
  std::vector<Format> formats;
};

}  // namespace vega
