#pragma once

// How many trials and epochs successive halving gets out of a budget. All of it is in integers.

#include <cstdint>
#include <string>
#include <vector>

#include "algorithms/parts/budget.hpp"

namespace vega::search {

/// From `least`, growing by `eta`, and ending at `most`. A rung that would lie close below `most` is left
/// out.
std::vector<int> rung_epochs(int least, int most, int eta);

/// The `max_epochs` that Vega's ASHA and BOHB derive from `total_epochs`.
int asha_max_epochs(std::int64_t total_epochs, int min_epochs, int eta);
int bohb_max_epochs(std::int64_t total_epochs, int min_epochs, int eta, int repeat_times);

/// For each rung, the epochs that its trials have had in all, and how many trials it takes.
struct BracketShape {
  BracketShape(std::vector<int> rungs, std::int64_t starters, int eta);

  [[nodiscard]] std::int64_t cost() const;
  /// Such as `9 x 1, 3 x 3, 1 x 9`.
  [[nodiscard]] std::string text() const;

  std::vector<int> epochs;
  std::vector<std::int64_t> sizes;
};

/// The brackets that fit a settled budget, in the order in which they run.
class BracketLayout {
 public:
  /// One bracket, as large as the budget allows.
  static BracketLayout single(const Budget& budget, int min_epochs, int eta);
  /// Hyperband's brackets, round after round, and then a smaller one from what is left.
  static BracketLayout hyperband(const Budget& budget, int min_epochs, int eta);

  [[nodiscard]] std::int64_t size() const { return whole_ + std::ssize(last_); }
  [[nodiscard]] BracketShape shape(std::int64_t index) const;
  /// The brackets in one of Hyperband's rounds.
  [[nodiscard]] std::int64_t period() const { return std::ssize(round_); }
  [[nodiscard]] int eta() const { return eta_; }
  [[nodiscard]] SearchPlan plan() const;

 private:
  BracketLayout(const Budget& budget, int eta) : budget_(budget), eta_(eta) {}
  [[nodiscard]] bool fits(std::int64_t trials, std::int64_t epochs) const;
  void take(std::int64_t trials, std::int64_t epochs);
  void spend_the_rest(const std::vector<int>& rungs);

  Budget budget_;
  int eta_;
  std::vector<BracketShape> round_;
  /// How many brackets are taken from `round_` in turn. One more may follow them.
  std::int64_t whole_ = 0;
  std::vector<BracketShape> last_;
  /// Further starters in the first bracket, for epochs that no promotion could use.
  std::int64_t extra_ = 0;
  std::int64_t trials_ = 0;
  std::int64_t epochs_ = 0;
};

}  // namespace vega::search
