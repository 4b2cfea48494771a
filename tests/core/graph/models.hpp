#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/support/support.hpp"
#include "vega/model.hpp"

namespace vega::test {

/// With 0 `classes`, any output fits.
Signature images(const Shape& shape = {3, 32, 32}, std::int64_t classes = 10);

/// From YAML, with the built-in classes.
Graph graph_of(const std::string& description, const Signature& signature = images());
/// The message with which `graph_of` refuses.
std::string error_of(const std::string& description, const Signature& signature = images());

std::map<std::string, Shape> weight_shapes(const Graph& graph);
Shape shape_of(const Graph& graph, const std::string& node);

/// Weights of which none is special, and through which signals keep about their size.
Model with_random_weights(Graph graph, std::uint64_t seed = 1);

/// All outputs for one fixed input, by the float64 reference.
std::vector<double> run(const Model& model);
/// The largest difference between the outputs, as a share of the largest output.
double difference(const Model& first, const Model& second);

/// A small graph of all primitives that pruning can follow, joined at random.
Graph random_graph(std::uint64_t seed);

}  // namespace vega::test
