#pragma once

#include <string>
#include <vector>

#include "vega/class_factory.hpp"
#include "vega/graph.hpp"

namespace vega::deploy {

struct Format {
  std::string name;
  /// Empty if the exporter decides its ending.
  std::string file;
  /// Empty for the weights as they are.
  std::string exporter;
  /// Empty if nothing here runs the file.
  std::string backend;
};

inline const Format kNative = {"native", "model.safetensors", "", "Native"};
inline const Format kOnnx = {"onnx", "model.onnx", "Onnx", "OnnxRuntime"};
inline const Format kTorchScript = {"torchscript", "model.pt", "TorchScript", "TorchScript"};

/// One of the three above, or else the name of a plugin's exporter, backend or both.
Format format_named(const ClassFactory& factory, const Value& name);

/// Why this graph cannot be written in this format and checked; empty if it can. It loads no library.
std::string obstacle(const ClassFactory& factory, const Format& format, const Graph& graph);

}  // namespace vega::deploy
