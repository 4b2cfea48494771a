#pragma once

// Training each member of an ensemble by its own loss, so that their errors stay their own.

#include <memory>
#include <optional>

#include "vega/loss.hpp"

namespace vega::training {

/// If the model's one output is the mean of an ensemble: its graph with the members' predictions as a second.
std::optional<Graph> with_members(const Graph& graph);

/// For such a graph: the mean of `loss` over the members.
std::unique_ptr<Loss> members_loss(std::unique_ptr<Loss> loss);

}  // namespace vega::training
