#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vega/schema.hpp"

namespace vega::pruning {

/// The keys of `pipe_step` that say how a model is pruned. The step passes them on to its job.
struct Target {
  std::optional<double> keep_flops;
  std::optional<double> max_latency_ms;
  std::vector<std::string> latency_command;
  int round_to = 8;
  bool remove_blocks = true;
  std::optional<std::int64_t> samples;

  void describe(Schema& s) {
    s.field(
         "keep_flops", keep_flops,
         "The fraction of the multiply-accumulates that may remain. Default: 0.5, or 1 with max_latency_ms.")
        .above(0)
        .at_most(1);
    s.field("max_latency_ms", max_latency_ms, "Prunes until the ONNX model takes no longer for one sample.")
        .above(0);
    s.field("latency_command", latency_command,
            "A program and its arguments, which times the file {model} and prints milliseconds last.");
    s.field("round_to", round_to, "Widths become multiples of this, unless that does much harm.").at_least(1);
    s.field("remove_blocks", remove_blocks, "Whole residual branches may go.");
    s.field("samples", samples,
            "Training samples to measure and refit on. Default: 64 to 8192, by the model.")
        .at_least(2);
  }

  [[nodiscard]] Value to_value() const {
    Target copy = *this;
    Schema schema;
    copy.describe(schema);
    Value section;
    for (const FieldInfo& field : schema.fields()) section.set(field.name, field.default_value);
    return section;
  }

  [[nodiscard]] double most_flops() const { return keep_flops.value_or(max_latency_ms ? 1 : 0.5); }
};

/// What the job `Prune` writes in a trial's folder. The record comes last, and has the others' checksums.
constexpr std::string_view kPrunedFile = "pruned.safetensors";
constexpr std::string_view kUnprunedFile = "unpruned.safetensors";
constexpr std::string_view kRecordFile = "pruned.json";

}  // namespace vega::pruning
