#include "algorithms/parts/composed.hpp"

#include <algorithm>

namespace vega::search {

std::optional<Proposal> RandomSampler::propose(const History& history, Rng& rng) const {
  std::optional<Point> point = history.draw_new(rng);
  if (!point) return {};
  return Proposal{std::move(*point), "random"};
}

SearchPlan ComposedSearch::plan() const {
  SearchPlan plan = schedule_->plan();
  plan.lookahead = std::min(plan.lookahead, sampler_->lookahead());
  return plan;
}

Next ComposedSearch::ask(Rng& rng) const {
  Next next = schedule_->next(history_, true);
  Start* start = std::get_if<Start>(&next);
  if (start == nullptr) return next;
  if (std::optional<Proposal> proposal = sampler_->propose(history_, rng)) {
    start->sample = history_.space().decode(proposal->point);
    start->source = std::move(proposal->source);
    return next;
  }
  next = schedule_->next(history_, false);
  if (std::holds_alternative<Done>(next)) return Done{"every configuration of the space has been tried"};
  return next;
}

Next ComposedSearch::ask_in_time(Rng& rng, const TimeLeft& left) const {
  if (const std::optional<Promote> promote = schedule_->urgent(history_, left)) return *promote;
  return ask(rng);
}

void ComposedSearch::tell(const TrialEvent& event) {
  history_.record(event);
  schedule_->tell(history_, event);
  if (std::holds_alternative<Paused>(event) || std::holds_alternative<Dropped>(event)) {
    sampler_->observe(history_, trial_of(event));
  }
}

Next wait_or_finish(const History& history) {
  if (history.running().empty()) return Done{"the budget is spent"};
  return Wait{};
}

}  // namespace vega::search
