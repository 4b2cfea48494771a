#pragma once

#include "plugins/trainer/regimen.hpp"

namespace vega::training {

/// Trains a model for each of the data's folds, epoch by epoch, and reports the means of their scores. A
/// checkpoint holds them all, the first under the model's own names.
std::unique_ptr<Training> cross_validate(const Regimen& regimen, const Trial& trial,
                                         const Resources& resources);

}  // namespace vega::training
