#include <map>

#include "vega/kernels/stencil.hpp"

namespace vega::kernels {
namespace {

// The targets that have the same links, once these are counted from each target's first source.
std::map<std::vector<Link>, std::vector<Stencil::Site>> group_targets(const Axis& axis) {
  std::map<std::vector<Link>, std::vector<Stencil::Site>> groups;
  for (Index target = 0; target < std::ssize(axis.links); ++target) {
    std::vector<Link> links = axis.links[target];
    const Index origin = links.empty() ? 0 : links.front().source;
    for (Link& link : links) link.source -= origin;
    groups[links].push_back({.target = target, .source = origin});
  }
  return groups;
}

}  // namespace

Axis Axis::sliding(Index sources, Index targets, Slide slide) {
  Axis axis{.sources = sources, .taps = slide.size, .links = std::vector<std::vector<Link>>(targets)};
  for (Index target = 0; target < targets; ++target) {
    for (Index tap = 0; tap < slide.size; ++tap) {
      const Index source = target * slide.stride - slide.padding + tap * slide.dilation;
      if (source >= 0 && source < sources) axis.links[target].push_back({.source = source, .tap = tap});
    }
  }
  return axis;
}

Axis Axis::reversed() const {
  Axis axis{.sources = std::ssize(links), .taps = taps, .links = std::vector<std::vector<Link>>(sources)};
  for (Index target = 0; target < std::ssize(links); ++target) {
    for (const Link& link : links[target]) {
      axis.links[link.source].push_back({.source = target, .tap = link.tap, .weight = link.weight});
    }
  }
  return axis;
}

Stencil::Stencil(const Axis& down, const Axis& across, Index row_pitch)
    : pitch(row_pitch),
      source_size(down.sources * across.sources * pitch),
      target_size(std::ssize(down.links) * std::ssize(across.links) * pitch) {
  const auto columns = group_targets(across);
  for (const auto& [row_links, row_sites] : group_targets(down)) {
    for (const auto& [column_links, column_sites] : columns) {
      Group& group = groups.emplace_back();
      for (const Link& y : row_links) {
        for (const Link& x : column_links) {
          group.taps.push_back({.offset = (y.source * across.sources + x.source) * pitch,
                                .index = y.tap * across.taps + x.tap,
                                .weight = y.weight * x.weight});
        }
      }
      for (const Site& y : row_sites) {
        for (const Site& x : column_sites) {
          group.sites.push_back({.target = (y.target * std::ssize(across.links) + x.target) * pitch,
                                 .source = (y.source * across.sources + x.source) * pitch});
        }
      }
    }
  }
}

}  // namespace vega::kernels
