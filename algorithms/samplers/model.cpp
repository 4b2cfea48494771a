#include "algorithms/samplers/model.hpp"

#include <algorithm>
#include <map>

#include "algorithms/parts/variation.hpp"

namespace vega::search {
namespace {

constexpr std::size_t kMostBest = 48;
constexpr std::size_t kMostOthers = 64;
constexpr std::size_t kMostPooled = 512;
constexpr std::size_t kLeaders = 5;
constexpr std::size_t kShortlist = 64;
constexpr std::int64_t kMostRejectionsInARow = 8;

/// The latest few of `trials`, and others evenly spaced, oldest first.
std::vector<TrialId> thinned(const std::vector<TrialId>& trials, std::size_t most = kMostOthers) {
  if (trials.size() <= most) return trials;
  const std::size_t half = most / 2;
  std::vector<TrialId> kept(half);
  for (std::size_t i = 0; i < half; ++i) kept[i] = trials[i * (trials.size() - half) / half];
  std::ranges::copy(std::span(trials).last(half), std::back_inserter(kept));
  return kept;
}

/// The best of the scored ones among `trials`, best first.
std::vector<TrialId> best_of(const History& history, const std::set<TrialId>& trials, const Scorer& score,
                             std::size_t most) {
  std::vector<std::pair<double, TrialId>> scored;
  for (const TrialId trial : trials) {
    if (history[trial].scored()) scored.emplace_back(-score(history[trial]), trial);
  }
  std::vector<TrialId> best(std::min(scored.size(), most));
  std::ranges::partial_sort(scored, scored.begin() + std::ssize(best));
  for (std::size_t i = 0; i < best.size(); ++i) best[i] = scored[i].second;
  return best;
}

/// Points near the given ones, at distances from a small part of each range to a third of it.
void add_neighbours(const ParameterSpace& space, const std::vector<const Point*>& centres, int count,
                    std::vector<Point>& points, Rng& rng) {
  constexpr double kMostChanged = 8;
  const double most_chance = std::min(1.0, kMostChanged / static_cast<double>(space.parameters().size()));
  for (int i = 0; i < count; ++i) {
    Point& point = points.emplace_back(*centres[i % centres.size()]);
    const double chance = rng.uniform(0, most_chance);
    mutate_some(space, point, chance, 0.3 * std::exp2(-rng.uniform(0, 3)), rng);
  }
}

}  // namespace

Scorer score_at_shared_epoch(const History& history) {
  std::map<int, std::size_t, std::greater<>> stopped_at;
  for (const TrialId trial : history.observed()) {
    if (history[trial].scored()) ++stopped_at[history[trial].epoch];
  }
  int shared = 0;
  std::size_t reached = 0;
  for (const auto& [epoch, count] : stopped_at) {
    if (reached > history.space().parameters().size() + 1) break;
    shared = epoch;
    reached += count;
  }
  return [shared](const TrialRecord& record) { return record.reward_at(shared); };
}

ModelSampler::ModelSampler(const SearchProblem& problem, std::unique_ptr<Surrogate> surrogate,
                           ModelOptions options)
    : problem_(problem),
      surrogate_(std::move(surrogate)),
      gate_(gp_classifier(problem.space)),
      options_(std::move(options)),
      features_(problem.space),
      elite_(kMostBest) {}

ModelSampler::Selection ModelSampler::select(const History& history, const Scorer& score) const {
  Selection selection;
  if (problem_.objectives > 1) {
    const Ranking ranking = elite_.ranked(history);
    selection = {ranking.trials, ranking.front};
  } else {
    selection.trials = best_of(history, pool_, score, kMostBest);
    selection.leaders = std::min(selection.trials.size(), kLeaders);
  }
  std::vector<TrialId> others = thinned(history.observed(), kMostPooled);
  std::erase_if(others, [&](TrialId trial) { return std::ranges::count(selection.trials, trial) > 0; });
  std::ranges::copy(thinned(others), std::back_inserter(selection.trials));
  return selection;
}

Evidence ModelSampler::results(const History& history, const std::vector<TrialId>& trials,
                               const Scorer& score) const {
  Evidence evidence{features_.blank()};
  for (const TrialId trial : trials) features_.append(history[trial].point, evidence.inputs);
  for (std::size_t objective = 0; objective < problem_.objectives; ++objective) {
    const auto reward = [&](const TrialRecord& record) {
      return problem_.objectives == 1 ? score(record) : record.rewards[objective];
    };
    std::vector<double> known;
    for (const TrialId trial : trials) {
      if (history[trial].scored()) known.push_back(reward(history[trial]));
    }
    // A failure counts as the worst result. A running trial counts as a middling one, which keeps other
    // workers away from it.
    const double worst = std::nextafter(std::ranges::min(known), -HUGE_VAL);
    const double middling = quantile(known, 0.5);
    std::vector<double>& targets = evidence.targets.emplace_back();
    auto next_known = known.begin();
    for (const TrialId trial : trials) {
      const bool running = history[trial].state == TrialRecord::State::running;
      targets.push_back(history[trial].scored() ? *next_known++ : running ? middling : worst);
    }
  }
  return evidence;
}

Evidence ModelSampler::admissions(const History& history) const {
  Evidence evidence{features_.blank(), {{}}};
  for (const std::vector<TrialId>* trials : {&history.observed(), &history.rejected()}) {
    for (const TrialId trial : thinned(*trials)) {
      features_.append(history[trial].point, evidence.inputs);
      evidence.targets.front().push_back(trials == &history.observed() ? 1 : -1);
    }
  }
  return evidence;
}

Merit ModelSampler::merit(const History& history, const Selection& selection, const Scorer& score,
                          Rng& rng) const {
  std::vector<TrialId> trials = selection.trials;
  for (const TrialId trial : thinned(history.running())) {
    if (std::ranges::find(trials, trial) == trials.end()) trials.push_back(trial);
  }
  Merit promise = surrogate_->fit(results(history, trials, score), rng);
  if (history.rejected().empty()) return promise;
  return product(std::move(promise), gate_->fit(admissions(history), rng));
}

void ModelSampler::weigh(const History& history, std::vector<Point> points, const Merit& merit,
                         std::vector<Contender>& shortlist, Rng& rng) const {
  std::unordered_set<std::uint64_t> seen;
  for (const Contender& candidate : shortlist) seen.insert(fingerprint(candidate.point));
  const std::size_t first = shortlist.size();
  Rows rows = features_.blank();
  for (Point& point : points) {
    if (!history.space().repair(point, rng) || !history.is_new(point) ||
        !seen.insert(fingerprint(point)).second)
      continue;
    features_.append(point, rows);
    shortlist.push_back({std::move(point)});
  }
  if (rows.size() == 0) return;
  const std::vector<double> merits = merit(rows);
  for (std::size_t i = 0; i < merits.size(); ++i) shortlist[first + i].merit = merits[i];
  std::ranges::stable_sort(shortlist, std::greater{}, &Contender::merit);
  shortlist.resize(std::min(shortlist.size(), kShortlist));
}

std::optional<Proposal> ModelSampler::propose(const History& history, Rng& rng) const {
  if (options_.first && history.is_new(options_.first->point)) return options_.first;
  const bool too_early = std::ssize(history.observed()) < std::max<std::int64_t>(options_.random_samples, 2);
  if (too_early || rejections_in_a_row_ >= kMostRejectionsInARow || rng.chance(options_.random_share)) {
    return RandomSampler::propose(history, rng);
  }
  const Scorer score = options_.scorer(history);
  const Selection selection = select(history, score);
  if (selection.leaders == 0) return RandomSampler::propose(history, rng);
  const Merit worth = merit(history, selection, score, rng);

  const ParameterSpace& space = history.space();
  std::vector<Point> points(96, space.blank());
  std::vector<const Point*> centres(selection.leaders);
  for (std::size_t i = 0; i < centres.size(); ++i) centres[i] = &history[selection.trials[i]].point;
  add_neighbours(space, centres, 128, points, rng);
  std::vector<Contender> shortlist;
  weigh(history, std::move(points), worth, shortlist, rng);
  if (shortlist.empty()) return RandomSampler::propose(history, rng);

  const bool weighs_cost = options_.cost_power > 0 && problem_.cost;
  return Proposal{(weighs_cost ? best_for_its_cost(shortlist) : shortlist.front()).point, "model"};
}

/// A cost takes building a graph, and neighbours in the ranking tend to be alike, so ever more are passed
/// over.
const ModelSampler::Contender& ModelSampler::best_for_its_cost(
    const std::vector<Contender>& shortlist) const {
  std::size_t best = 0;
  double best_worth = -1;
  for (std::size_t rank = 0; rank < shortlist.size(); rank += 1 + (rank / 2)) {
    const double cost = std::max(1.0, problem_.cost(problem_.space.decode(shortlist[rank].point)));
    const double worth = shortlist[rank].merit / std::pow(cost, options_.cost_power);
    if (worth > best_worth) std::tie(best, best_worth) = std::pair(rank, worth);
  }
  return shortlist[best];
}

void ModelSampler::observe(const History& history, TrialId trial) {
  rejections_in_a_row_ = history[trial].state == TrialRecord::State::rejected ? rejections_in_a_row_ + 1 : 0;
  if (problem_.objectives > 1) {
    elite_.admit(history, trial);
  } else if (pool_.insert(trial); pool_.size() > kMostPooled) {
    const std::vector<TrialId> kept = best_of(history, pool_, options_.scorer(history), 2 * kMostBest);
    pool_ = {kept.begin(), kept.end()};
  }
  if (++turns_ < next_calibration_) return;
  // At growing intervals, so that all calibrations of a replay take linear time.
  next_calibration_ = turns_ + 1 + (turns_ / 6);
  if (!history.rejected().empty()) gate_->recalibrate(admissions(history));
  const Scorer score = options_.scorer(history);
  const Selection selection = select(history, score);
  if (selection.leaders > 0) surrogate_->recalibrate(results(history, selection.trials, score));
}

}  // namespace vega::search
