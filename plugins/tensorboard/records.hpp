#pragma once

// TensorBoard's event files: `Event` messages of Protocol Buffers, each framed as a TFRecord. A file is these
// strings, one after another.

#include <cstdint>
#include <span>
#include <string>

#include "vega/metrics.hpp"
#include "vega/value.hpp"

namespace vega::tensorboard {

/// What a file starts with. Times are in seconds since 1970.
std::string version_record(double time);
std::string scalars_record(double time, std::int64_t step, const Metrics& scalars);
/// `values` must not be empty.
std::string histogram_record(double time, std::int64_t step, const std::string& tag,
                             std::span<const double> values);
/// For the HParams dashboard. Lists and maps among the values become their JSON.
std::string hyperparameters_record(double time, const Value& hyperparameters);
std::string session_end_record(double time, bool succeeded);

}  // namespace vega::tensorboard
