#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "algorithms/parts/history.hpp"
#include "vega/schema.hpp"

namespace vega::search {

/// The bounds of a search, as its `policy` gives them or as an algorithm has settled them.
struct Budget {
  std::optional<std::int64_t> trials;
  std::optional<std::int64_t> total_epochs;
  std::optional<int> max_epochs;

  /// Declares the three keys. Each help text says what holds when its key is absent. Returns the
  /// key for trials.
  Field& describe(Schema& s, const std::string& trials_help, const std::string& total_help,
                  const std::string& max_help = "trainer.epochs");
  /// Declares the keys for epochs only, for an algorithm that counts its trials in its own way.
  void describe_epochs(Schema& s, const std::string& total_help = "no cap",
                       const std::string& max_help = "trainer.epochs");

  /// With Vega's `total_epochs: -1` read as absent, and `max_epochs` set and within `total_epochs`.
  [[nodiscard]] Budget settled(int default_max_epochs) const;
  [[nodiscard]] bool caps_epochs() const { return total_epochs.value_or(-1) >= 0; }

  [[nodiscard]] std::int64_t epochs_left(const History& history) const;
  [[nodiscard]] bool allows_start(const History& history, int epochs) const;
  [[nodiscard]] SearchPlan plan() const { return {*max_epochs, trials, total_epochs}; }
};

constexpr std::int64_t kMostTrials = 1'000'000'000;
constexpr int kMostEpochs = 1'000'000;

}  // namespace vega::search
