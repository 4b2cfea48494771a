#pragma once

#include <filesystem>
#include <functional>
#include <unordered_map>
#include <vector>

#include "vega/metrics.hpp"

namespace vega::lookup {

/// Which trial of a step has which row. The workers share it as a file of pairs, which they lock and extend.
class RowClaims {
 public:
  RowClaims(std::filesystem::path file, std::size_t rows) : file_(std::move(file)), used_(rows) {}

  /// The trial's row. If it has none, `choose` picks one, given those in use. Once all are, all are free
  /// again.
  std::size_t claim(TrialId trial, const std::function<std::size_t(const std::vector<bool>&)>& choose);

 private:
  struct Claim {
    TrialId trial;
    std::uint64_t row;
  };

  void note(const Claim& claim);

  std::filesystem::path file_;
  std::vector<bool> used_;
  std::size_t used_count_ = 0;
  std::unordered_map<TrialId, std::size_t> rows_;
  /// How many of the file's claims have been noted.
  std::size_t noted_ = 0;
};

}  // namespace vega::lookup
