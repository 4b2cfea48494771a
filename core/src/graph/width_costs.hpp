#pragma once

#include <cstdint>
#include <vector>

#include "vega/pruning.hpp"

namespace vega {

/// The multiply-accumulates of a graph, kept up to date while the widths of its groups change.
class WidthCosts {
 public:
  WidthCosts(const Graph& graph, const ChannelMap& map);

  [[nodiscard]] std::int64_t total() const { return total_; }
  /// In units, by group.
  [[nodiscard]] const std::vector<std::int64_t>& widths() const { return widths_; }
  /// A width of 0 is for a group that stands for a branch.
  void set(std::size_t group, std::int64_t width);

 private:
  [[nodiscard]] std::int64_t cost_of(NodeId id) const;

  const Graph& graph_;
  const std::vector<ChannelGroup>& groups_;
  std::vector<std::int64_t> widths_;
  /// By group, the layers whose cost depends on it.
  std::vector<std::vector<NodeId>> affected_;
  /// By node: its channels, and the group that stands for its branch, or -1.
  std::vector<std::int64_t> channels_;
  std::vector<std::int64_t> branch_group_;
  std::int64_t total_;
};

/// The multiply-accumulates that may remain. Options that make no sense are an InputError.
std::int64_t budget_of(const Graph& graph, const PruneOptions& options);

}  // namespace vega
