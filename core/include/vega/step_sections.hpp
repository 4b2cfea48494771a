#pragma once

// The sections of a step that name no class of their own.

#include <string>
#include <string_view>
#include <vector>

#include "vega/schema.hpp"

namespace vega {

struct ModelSection {
  Value description;
  Value folder;
  Value description_file;
  Value pretrained;
  Value imported;
  Value importer;
  Value refitter;
  std::vector<std::string> head;

  void describe(Schema& s);
  [[nodiscard]] bool names_a_network() const;
};

/// An `evaluator` section that has no type, or Vega's, only holds others.
struct EvaluatorSection {
  static constexpr std::string_view kType = "Evaluator";
  Value host;

  void describe(Schema& s);
};

}  // namespace vega
