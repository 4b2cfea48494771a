#pragma once

// A bundle's sample inputs and outputs. The inputs are seeded noise, so that no bundle carries user data.

#include <string>

#include "vega/backend.hpp"

namespace vega::deploy {

class Samples {
 public:
  static constexpr std::int64_t kCount = 3;

  /// Takes its outputs from `reference`.
  Samples(const Graph& graph, const Signature& signature, Session& reference);

  /// Throws unless `session` gives those outputs, for all samples and for one alone. `file` is for the error.
  void check(Session& session, const std::string& file) const;
  /// Also stores what `session` gives, under names that start with `prefix`.
  void record(Session& session, const std::string& prefix);
  /// As safetensors, with images in PyTorch's order.
  void write(const std::filesystem::path& file) const { write_safetensors(file, {tensors_, {}}); }

 private:
  [[nodiscard]] std::vector<Tensor> outputs_of(Session& session, const Batch& batch) const;

  const Graph& graph_;
  Batch batch_;
  Weights tensors_;
};

}  // namespace vega::deploy
