#pragma once

// A model is data: a graph and its weights.

#include <string>
#include <vector>

#include "vega/batch.hpp"
#include "vega/component.hpp"
#include "vega/graph.hpp"
#include "vega/rng.hpp"

namespace vega {

/// Lowers a model description for data of this signature. `_arch_params` is not applied. A signature
/// with 0 `outputs` accepts any, and one without `inputs` takes those of a graph that `describe` saved.
Graph build_graph(const ClassFactory& factory, const Value& description, const Signature& signature);

/// A description from which `build_graph` makes the same graph again, with the same names.
Value describe(const Graph& graph);

/// Fresh weights. Each tensor's values depend on `rng`, its name and its shape alone.
Weights initial_weights(const Graph& graph, const Rng& rng);

/// The graph's weights out of `available`, matched by name and shape; an InputError lists every mismatch and
/// names `source`. Tensors that the graph lacks are dropped. Those whose names start with one of
/// `fresh_prefixes` are left out, for the caller to draw anew.
Weights select_weights(const Graph& graph, Weights available, const std::string& source,
                       const std::vector<std::string>& fresh_prefixes = {});

struct Model {
  Graph graph;
  Weights weights;

  /// The tensor for `graph.node(node).weights[index]`. One that is missing or does not fit is an InputError.
  [[nodiscard]] const Tensor& weight(NodeId node, std::size_t index) const;
};

/// The graph, or the model with its weights really cut, that a description's `_arch_params` makes of it.
Graph apply_arch_params(const Graph& graph, const Value& arch_params);
Model apply_arch_params(const Model& model, const Value& arch_params);

}  // namespace vega
