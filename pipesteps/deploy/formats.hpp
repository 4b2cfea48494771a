#pragma once

#include <string>
#include <vector>

#include "vega/class_factory.hpp"
#include "vega/graph.hpp"

namespace vega::deploy {

struct Format {
  std::string name;
  std::string file;
  /// Empty for the native format, which is the weights as they are.
  std::string exporter;
  std::string backend;
};

inline const Format kNative = {"native", "model.safetensors", "", "Native"};
inline const Format kOnnx = {"onnx", "model.onnx", "Onnx", "OnnxRuntime"};
inline const Format kTorchScript = {"torchscript", "model.pt", "TorchScript", "TorchScript"};

const Format& format_named(const std::string& name);

/// Why this graph cannot be written in this format and checked; empty if it can. It loads no library.
std::string obstacle(const ClassFactory& factory, const Format& format, const Graph& graph);

}  // namespace vega::deploy
