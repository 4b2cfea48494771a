#pragma once

#include <vector>

#include "vega/backend.hpp"
#include "vega/data_source.hpp"
#include "vega/model.hpp"

namespace vega::deploy {

/// A seeded draw of up to `count` training samples, in batches so small that all of `graph`'s results for one
/// fit into memory.
std::vector<Batch> draw_samples(const DataSource& data, const Graph& graph, std::int64_t count,
                                const Rng& rng);

/// For each layer with real results, by name: the [low, high] whose 256 steps hold its results for these
/// batches with the least squared error.
Value calibrate(const Engine& engine, const Model& model, const std::vector<Batch>& batches, int threads);

}  // namespace vega::deploy
