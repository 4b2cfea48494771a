#include "pipesteps/pruning/pruner.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "vega/log.hpp"

namespace vega::pruning {
namespace {

/// A cut is tried with one sample in so many, and judged on half as many others.
constexpr std::int64_t kSamplesForEachTried = 12;
constexpr std::int64_t kLeastTried = 32;
/// Widths are not tried if that would take more multiply-accumulates than this for one pass over each.
constexpr double kMostWorkOnWidths = 5e11;
/// Such a trial changes an estimate by no more than this factor.
constexpr double kMostCorrection = 3;
/// One trial is too small to keep several threads busy, but each holds its own copy of the model.
constexpr int kMostTrialsAtOnce = 4;

constexpr Effort kThorough{.rows_for_each_unknown = 32, .most_unknowns = 8192, .rectified_rounds = 8};
constexpr Effort kQuick{.rows_for_each_unknown = 8, .most_unknowns = 1200, .rectified_rounds = 2};

void with_threads(int threads, const std::function<void()>& work) {
  tbb::task_arena(std::min(threads, tbb::info::default_concurrency())).execute(work);
}

/// One group at a width, with all others whole.
struct Cut {
  std::size_t group;
  std::int64_t width;
  double harm = 0;
};

void for_each_cut(std::span<Cut> cuts, int at_once, const std::function<void(Cut&)>& work) {
  std::atomic<std::size_t> next = 0;
  tbb::parallel_for(0, at_once, [&](int /*lane*/) {
    for (std::size_t index = next++; index < cuts.size(); index = next++) work(cuts[index]);
  });
}

std::vector<float> outputs_of(const Model& model, const Calibration& calibration) {
  const auto plan = calibration.compile(model.graph, model.weights);
  std::vector<float> values;
  for (const Batch& batch : calibration.batches) {
    for (const auto output : plan->infer(batch)) values.insert(values.end(), output.begin(), output.end());
  }
  return values;
}

double squared_distance(const std::vector<float>& first, const std::vector<float>& second) {
  const auto square = [](double one, double other) { return (one - other) * (one - other); };
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0, std::plus(), square);
}

}  // namespace

Pruner::Pruner(Model model, Calibration calibration, bool remove_branches)
    : model_(std::move(model)),
      calibration_(std::move(calibration)),
      map_(map_channels(model_.graph)),
      branches_(remove_branches ? find_branches(model_.graph, map_) : std::vector<Branch>{}),
      importance_(map_.unit_count) {
  with_threads(calibration_.threads, [&] {
    redundancy_.emplace(model_, map_, calibration_);
    for (const ChannelGroup& group : map_.groups) {
      const Redundancy::Ranking ranking = redundancy_->rank(group);
      for (int rank = 0; const int unit : ranking.units) importance_[unit] = ++rank;
      harms_.emplace_back(ranking.errors.rbegin(), ranking.errors.rend()).front() = HUGE_VAL;
    }
  });
}

// Later layers can mend much of a cut, the more the earlier it is, and only a refit shows how much.
void Pruner::try_cuts() {
  const std::int64_t count = std::max(kLeastTried, calibration_.samples() / kSamplesForEachTried);
  const int at_once = std::min(calibration_.threads, kMostTrialsAtOnce);
  Calibration fitted = calibration_.first(count);
  Calibration judged = calibration_.last(count / 2);
  fitted.threads = judged.threads = calibration_.threads / at_once;

  std::vector<Cut> cuts;
  cuts.reserve(branches_.size() + harms_.size());
  for (const Branch& branch : branches_) cuts.push_back({branch.group, 0});
  if (static_cast<double>(graph().multiply_accumulates()) * count * harms_.size() <= kMostWorkOnWidths) {
    for (std::size_t group = 0; group < harms_.size(); ++group) {
      const std::int64_t half = (std::ssize(harms_[group]) - 1) / 2;
      if (half > 0 && harms_[group][half] != 0) cuts.push_back({group, half});
    }
  }

  const std::vector<float> reference = outputs_of(model_, judged);
  for_each_cut(cuts, at_once, [&](Cut& tried) {
    std::vector<std::int64_t> widths(harms_.size());
    std::ranges::transform(map_.groups, widths.begin(),
                           [](const auto& each) { return std::ssize(each.units); });
    widths[tried.group] = tried.width;
    const Model pruned = mended(select(graph(), map_, widths, importance_), fitted, kQuick);
    tried.harm =
        squared_distance(reference, outputs_of(pruned, judged)) / static_cast<double>(judged.samples());
  });

  for (const auto& [group, width, harm] : cuts) {
    std::vector<double>& curve = harms_[group];
    log::debug("'{}' at {} units: a harm of {:.3g}, estimated as {:.3g}",
               graph().node(map_.groups[group].members.front().node).name, width, harm, curve[width]);
    if (width == 0) {
      curve[0] = harm;
    } else if (const double factor = harm / curve[width]; !std::isnan(factor)) {
      for (double& estimate : std::span(curve).subspan(1))
        estimate *= std::clamp(factor, 1 / kMostCorrection, kMostCorrection);
    }
  }
}

Model Pruner::mended(const Selection& selection, const Calibration& calibration, const Effort& effort) const {
  Model pruned = cut(redundancy_->without(selection.counts), map_, selection);
  refit(pruned, model_, map_, selection, calibration, effort);
  return pruned;
}

double Pruner::least_share() const {
  std::vector<std::int64_t> widths(map_.groups.size(), 1);
  for (const Branch& branch : branches_) widths[branch.group] = 0;
  const Graph smallest = cut(graph(), map_, select(graph(), map_, widths, importance_));
  return std::min(1.0, static_cast<double>(smallest.multiply_accumulates() + 1) /
                           static_cast<double>(graph().multiply_accumulates()));
}

Selection Pruner::choose(const PruneOptions& options) {
  if (options.keep_flops < 1 && !std::exchange(tried_cuts_, true))
    with_threads(calibration_.threads, [&] { try_cuts(); });
  return select(graph(), map_, share_budget(graph(), map_, harms_, options), importance_);
}

Model Pruner::prune(const Selection& selection) const {
  Model pruned;
  with_threads(calibration_.threads, [&] { pruned = mended(selection, calibration_, kThorough); });
  return pruned;
}

}  // namespace vega::pruning
