#include <algorithm>
#include <cmath>

#include "algorithms/models/surrogate.hpp"

namespace vega::search {
namespace {

constexpr std::size_t kTrees = 48;
constexpr int kDepth = 8;
constexpr std::size_t kMostCutsTried = 16;

/// A regression tree on a bootstrap sample. Each node takes the best of a few random cuts.
class Tree {
 public:
  Tree(const Rows& inputs, const std::vector<double>& targets, Rng& rng) {
    std::vector<std::size_t> rows(targets.size());
    for (std::size_t& row : rows) row = rng.below(std::ssize(targets));
    grow(inputs, targets, rows, kDepth, rng);
  }

  [[nodiscard]] double predict(std::span<const double> row) const {
    const Node* node = nodes_.data();
    while (node->upper != 0) node = row[node->column] <= node->threshold ? node + 1 : &nodes_[node->upper];
    return node->mean;
  }

 private:
  struct Node {
    double mean = 0;
    std::size_t column = 0;
    double threshold = 0;
    /// The lower child comes next; the upper one is here. Zero in a leaf.
    std::size_t upper = 0;
  };

  void grow(const Rows& inputs, const std::vector<double>& targets, std::span<std::size_t> rows, int depth,
            Rng& rng) {
    const auto count = static_cast<double>(rows.size());
    Node node;
    for (const std::size_t row : rows) node.mean += targets[row] / count;
    double best_gain = 0;
    for (std::size_t cut = 0;
         cut < std::min(2 * inputs.columns, kMostCutsTried) && depth > 0 && rows.size() > 1; ++cut) {
      const std::size_t column = rng.below(static_cast<std::int64_t>(inputs.columns));
      double least = HUGE_VAL;
      double most = -HUGE_VAL;
      for (const std::size_t row : rows) {
        least = std::min(inputs[row][column], least);
        most = std::max(inputs[row][column], most);
      }
      const double threshold = rng.uniform(least, most);
      std::int64_t lower = 0;
      double surplus = 0;
      // A branch here would be mispredicted for every other row.
      for (const std::size_t row : rows) {
        const int is_lower = inputs[row][column] <= threshold ? 1 : 0;
        lower += is_lower;
        surplus += is_lower * (targets[row] - node.mean);
      }
      const auto below = static_cast<double>(lower);
      const double gain = below > 0 && below < count ? surplus * surplus / (below * (count - below)) : 0;
      if (gain <= best_gain) continue;
      best_gain = gain;
      node.column = column;
      node.threshold = threshold;
    }
    const std::size_t position = nodes_.size();
    nodes_.push_back(node);
    if (best_gain == 0) return;
    const auto upper = std::ranges::partition(
        rows, [&](std::size_t row) { return inputs[row][node.column] <= node.threshold; });
    grow(inputs, targets, rows.first(rows.size() - upper.size()), depth - 1, rng);
    nodes_[position].upper = nodes_.size();
    grow(inputs, targets, rows.last(upper.size()), depth - 1, rng);
  }

  std::vector<Node> nodes_;
};

Belief poll(const std::vector<Tree>& trees, std::span<const double> row) {
  constexpr double kLeastDeviation = 1e-3;
  std::vector<double> votes(trees.size());
  std::ranges::transform(trees, votes.begin(), [&](const Tree& tree) { return tree.predict(row); });
  const Belief belief = moments(votes);
  return {belief.mean, std::max(belief.deviation, kLeastDeviation)};
}

class Forest final : public Surrogate {
 public:
  [[nodiscard]] Merit fit(const Evidence& evidence, Rng& rng) const override {
    const std::vector<double> targets = normal_scores(evidence.targets.front());
    std::vector<Tree> trees;
    while (trees.size() < kTrees) trees.emplace_back(evidence.inputs, targets, rng);
    double best = -HUGE_VAL;
    for (std::size_t row = 0; row < targets.size(); ++row)
      best = std::max(best, poll(trees, evidence.inputs[row]).mean);
    return [trees = std::move(trees), best](const Rows& rows) {
      std::vector<double> merits(rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i)
        merits[i] = expected_improvement(poll(trees, rows[i]), best);
      return merits;
    };
  }
};

}  // namespace

std::unique_ptr<Surrogate> forest_surrogate() { return std::make_unique<Forest>(); }

}  // namespace vega::search
