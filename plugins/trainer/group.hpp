#pragma once

#include <span>

#include "vega/trainer.hpp"

namespace vega::training {

/// Gives each training one epoch. Those that read the same batches do so from one stream.
void advance_group(std::span<Training* const> group, int target, const Trainer::GroupSink& sink);

}  // namespace vega::training
