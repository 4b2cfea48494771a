#include "algorithms/schedules/sizing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace vega::search {
namespace {

/// The sizes of the brackets into which Vega's BOHB splits its samples.
std::vector<std::int64_t> vega_bracket_sizes(std::int64_t samples, int eta) {
  std::vector<std::int64_t> sizes;
  for (std::int64_t size = 1; size < samples; size *= eta) {
    sizes.push_back(size);
    samples -= size;
  }
  if (samples > 0) sizes.push_back(samples);
  std::ranges::sort(sizes, std::greater{});
  return sizes;
}

/// What Vega reckons that a bracket costs: it takes eta as 3, and each rung as starting over.
std::int64_t vega_price(std::int64_t size, std::int64_t epochs) {
  return size == 0 ? 0 : (size * epochs) + vega_price(size / 3, epochs * 3);
}

}  // namespace

std::vector<int> rung_epochs(int least, int most, int eta) {
  std::vector<int> rungs;
  for (std::int64_t epochs = least; epochs < most; epochs *= eta) {
    const bool near_the_top = epochs * epochs * eta > std::int64_t{most} * most;
    if (rungs.empty() || !near_the_top) rungs.push_back(static_cast<int>(epochs));
  }
  rungs.push_back(most);
  return rungs;
}

int asha_max_epochs(std::int64_t total_epochs, int min_epochs, int eta) {
  std::int64_t top = min_epochs;
  for (int rungs = 2; top * eta * rungs <= total_epochs && top * eta <= kMostEpochs; ++rungs) top *= eta;
  return static_cast<int>(top);
}

int bohb_max_epochs(std::int64_t total_epochs, int min_epochs, int eta, int repeat_times) {
  const std::int64_t cap = std::max(81, min_epochs);
  std::int64_t top = min_epochs;
  std::int64_t price = 0;
  for (std::int64_t samples = 4; price < total_epochs && top < cap; ++samples) {
    const std::int64_t share = (samples + repeat_times - 1) / repeat_times;
    price = 0;
    for (std::int64_t left = samples; left > 0; left -= share) {
      std::int64_t epochs = min_epochs;
      for (const std::int64_t size : vega_bracket_sizes(std::min(share, left), eta)) {
        price += vega_price(size, epochs);
        top = std::max(top, epochs);
        epochs = std::min(epochs * eta, cap);
      }
    }
  }
  return static_cast<int>(top);
}

BracketShape::BracketShape(std::vector<int> rungs, std::int64_t starters, int eta)
    : epochs(std::move(rungs)), sizes{starters} {
  while (sizes.size() < epochs.size()) sizes.push_back(std::max<std::int64_t>(1, sizes.back() / eta));
}

std::int64_t BracketShape::cost() const {
  std::int64_t total = 0;
  for (std::size_t r = 0; r < epochs.size(); ++r)
    total += sizes[r] * (epochs[r] - (r == 0 ? 0 : epochs[r - 1]));
  return total;
}

std::string BracketShape::text() const {
  std::vector<std::string> rungs(epochs.size());
  for (std::size_t r = 0; r < epochs.size(); ++r) rungs[r] = fmt::format("{} x {}", sizes[r], epochs[r]);
  return fmt::to_string(fmt::join(rungs, ", "));
}

bool BracketLayout::fits(std::int64_t trials, std::int64_t epochs) const {
  return trials_ + trials <= budget_.trials.value_or(kMostTrials) &&
         (!budget_.total_epochs || epochs_ + epochs <= *budget_.total_epochs);
}

void BracketLayout::take(std::int64_t trials, std::int64_t epochs) {
  trials_ += trials;
  epochs_ += epochs;
}

namespace {

/// The largest count for which `fits` holds, or 0.
template <class Fits>
std::int64_t largest(const Fits& fits) {
  const auto counts = std::views::iota(1, static_cast<int>(kMostTrials) + 1);
  return std::ranges::partition_point(counts, fits) - counts.begin();
}

}  // namespace

void BracketLayout::spend_the_rest(const std::vector<int>& rungs) {
  const std::int64_t starters =
      largest([&](std::int64_t n) { return fits(n, BracketShape(rungs, n, eta_).cost()); });
  if (starters > 0) take(starters, last_.emplace_back(rungs, starters, eta_).cost());
  extra_ = largest([&](std::int64_t n) { return fits(n, n * rungs.front()); });
  take(extra_, extra_ * rungs.front());
}

BracketLayout BracketLayout::single(const Budget& budget, int min_epochs, int eta) {
  BracketLayout layout(budget, eta);
  layout.spend_the_rest(rung_epochs(min_epochs, *budget.max_epochs, eta));
  return layout;
}

BracketLayout BracketLayout::hyperband(const Budget& budget, int min_epochs, int eta) {
  BracketLayout layout(budget, eta);
  const std::vector<int> rungs = rung_epochs(min_epochs, *budget.max_epochs, eta);
  const std::int64_t count = std::ssize(rungs);
  std::int64_t round_trials = 0;
  std::int64_t round_epochs = 0;
  for (std::int64_t own = 1, power = 1; own <= count; ++own, power *= eta) {
    const BracketShape shape({rungs.end() - own, rungs.end()}, ((count * power) + own - 1) / own, eta);
    layout.round_.insert(layout.round_.begin(), shape);
    round_trials += shape.sizes.front();
    round_epochs += shape.cost();
  }
  const std::int64_t rounds = largest([&](std::int64_t n) {
    return n <= kMostTrials / round_trials && layout.fits(n * round_trials, n * round_epochs);
  });
  layout.take(rounds * round_trials, rounds * round_epochs);
  layout.whole_ = rounds * count;
  for (const BracketShape& shape : layout.round_) {
    if (!layout.fits(shape.sizes.front(), shape.cost())) break;
    layout.take(shape.sizes.front(), shape.cost());
    ++layout.whole_;
  }
  layout.spend_the_rest(rungs);
  return layout;
}

BracketShape BracketLayout::shape(std::int64_t index) const {
  BracketShape shape = index < whole_ ? round_[index % period()] : last_.front();
  if (index == 0) shape.sizes.front() += extra_;
  return shape;
}

SearchPlan BracketLayout::plan() const {
  constexpr std::int64_t kMostShown = 8;
  SearchPlan plan{*budget_.max_epochs, trials_, budget_.total_epochs.value_or(epochs_)};
  for (std::int64_t index = 0; index < std::min(size(), kMostShown); ++index) {
    const std::string name = size() == 1 ? "rungs" : fmt::format("bracket {}", index + 1);
    plan.details.push_back(fmt::format("{} (trials x epochs): {}", name, shape(index).text()));
  }
  if (size() > kMostShown) plan.details.push_back(fmt::format("and {} more brackets", size() - kMostShown));
  return plan;
}

}  // namespace vega::search
