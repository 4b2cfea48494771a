// Evolves where a ResNet doubles its channels and halves its resolution.

#include <algorithm>
#include <set>

#include "algorithms/parts/pareto.hpp"
#include "algorithms/parts/variation.hpp"
#include "algorithms/register.hpp"
#include "algorithms/schedules/flat.hpp"
#include "plugins/networks/resnet_depths.hpp"

namespace vega::search {
namespace {

using Bits = std::vector<int>;

/// Between the space's counts and the network's lists, which have a bit for each block.
class BackboneCodec {
 public:
  explicit BackboneCodec(const ParameterSpace& space) {
    for (const Parameter& parameter : space.parameters()) {
      const std::string& key = parameter.key;
      if (key.ends_with(".depth") || key.ends_with(".base_depth")) depth_key_ = key;
      if (parameter.ordered && (key.ends_with(".doublechannel") || key.ends_with(".downsample")))
        counted_.push_back(&parameter);
    }
    if (depth_key_.empty() || counted_.empty()) {
      throw ParameterError("",
                           "the search space needs a ResNet's depth (one choice will do), and counts for its "
                           "doublechannel or downsample");
    }
  }

  [[nodiscard]] const std::vector<const Parameter*>& counted() const { return counted_; }

  [[nodiscard]] Candidate to_counts(Candidate sample) const {
    for (const Parameter* parameter : counted_) {
      const Value& bits = sample[parameter->key];
      if (bits.is_list()) sample.set(parameter->key, std::ranges::count(bits.as_list(), Value(1)));
    }
    return sample;
  }

  /// A count takes the places of `like` if that is as long, else the standard ones, as far as they go.
  [[nodiscard]] Candidate to_lists(Candidate sample, const Candidate& like, Rng& rng) const {
    for (const Parameter* parameter : counted_) {
      const Value count = sample[parameter->key];
      if (!count.is_number()) continue;
      Bits bits = standard_pattern(sample.required(depth_key_));
      if (const Value& places = like[parameter->key];
          places.is_list() && places.as_list().size() == bits.size()) {
        bits = Codec<Bits>::read(places);
      }
      if (count.as_int() < 0 || count.as_int() > std::ssize(bits)) {
        throw InputError(count.origin(), "a network of {} blocks cannot have {} of these", bits.size(),
                         count);
      }
      while (std::ranges::count(bits, 1) != count.as_int()) {
        const int missing = std::ranges::count(bits, 1) < count.as_int() ? 1 : 0;
        bits[rng.below(std::ssize(bits))] = missing;
      }
      sample.set(parameter->key, Value::list_of(bits).set_origin(count.origin()));
    }
    return sample;
  }

 private:
  static Bits standard_pattern(const Value& depth) {
    const auto stages = networks::kResNetBlocks.find(depth.as_int());
    if (stages == networks::kResNetBlocks.end())
      throw InputError(depth.origin(), "a ResNet's depth is 18, 20, 34, 50, 101 or 152, not {}", depth);
    Bits bits;
    for (const int blocks : stages->second) {
      bits.push_back(bits.empty() ? 0 : 1);
      bits.resize(bits.size() + blocks - 1);
    }
    return bits;
  }

  std::string depth_key_;
  std::vector<const Parameter*> counted_;
};

class BackboneNas final : public SearchAlgorithm {
 public:
  struct Params {
    Budget budget{.trials = 100};
    int random_samples = 10;
    int reach = 10;
    double random_ratio = 0.2;
    std::string codec = "BackboneNasCodec";

    void describe(Schema& s) {
      s.field("range.max_sample", budget.trials, "The most trials.")
          .alias("policy.num_sample")
          .at_least(1)
          .at_most(kMostTrials);
      s.field("range.min_sample", random_samples, "Random trials before breeding begins.").at_least(0);
      s.field("policy.num_mutate", reach, "Twice the most blocks by which a mutation moves a change.")
          .at_least(2);
      s.field("policy.random_ratio", random_ratio, "The share of later trials that are random too.")
          .at_least(0)
          .at_most(1);
      s.field("codec", codec, "Turns counts into a bit for each block.").one_of({codec});
      budget.describe_epochs(s);
      s.ignored({"pareto"});
    }
  };

  BackboneNas(Params params, const SearchProblem& problem)
      : params_(std::move(params)),
        codec_(problem.space),
        history_(problem.space),
        schedule_(params_.budget.settled(problem.epochs)) {}

  [[nodiscard]] SearchPlan plan() const override {
    SearchPlan plan = schedule_.plan();
    plan.lookahead = 1;
    return plan;
  }

  [[nodiscard]] Next ask(Rng& rng) const override {
    constexpr int kAttempts = 2'000;
    Next next = schedule_.next(history_, true);
    Start* start = std::get_if<Start>(&next);
    if (start == nullptr) return next;
    const Ranking parents = population_.ranked(history_);
    const bool may_breed = parents.front > 0 && history_.trials_spent() >= params_.random_samples;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const bool bred = may_breed && !rng.chance(params_.random_ratio);
      start->source = bred ? "bred" : "random";
      start->sample = bred ? breed(parents.trials[rng.below(static_cast<std::int64_t>(parents.front))], rng)
                           : codec_.to_lists(history_.space().sample(rng), {}, rng);
      if (!bred && attempt > 0) move_one(start->sample, rng);
      if (!tried_.contains(to_json(start->sample))) return next;
    }
    return Done{"no untried network is within reach"};
  }

  [[nodiscard]] std::optional<std::vector<TrialId>> prospects() const override {
    return std::vector<TrialId>();
  }

  void tell(const TrialEvent& event) override {
    if (const auto* started = std::get_if<Started>(&event)) {
      tried_.insert(to_json(samples_.emplace_back(settings(started->trial, started->start.sample))));
      Started counted = *started;
      counted.start.sample = codec_.to_counts(counted.start.sample);
      history_.record(counted);
      return;
    }
    history_.record(event);
    if (std::holds_alternative<Paused>(event)) population_.admit(history_, trial_of(event));
  }

  /// Proposals hold lists already. Probes and initial samples hold counts.
  [[nodiscard]] Value settings(std::optional<TrialId> /*trial*/, const Candidate& sample) const override {
    Rng rng(0);
    return codec_.to_lists(sample, {}, rng);
  }

 private:
  /// Changing a count inserts or deletes a one.
  [[nodiscard]] Candidate breed(TrialId parent, Rng& rng) const {
    Point point = history_[parent].point;
    const bool recount = rng.chance(0.5);
    if (recount) mutate_some(history_.space(), point, 0, 0.2, rng);
    if (!history_.space().repair(point, rng)) return samples_[parent];
    Candidate child = codec_.to_lists(history_.space().decode(point), samples_[parent], rng);
    if (!recount) move_one(child, rng);
    return child;
  }

  void move_one(Candidate& sample, Rng& rng) const {
    const std::string& key = codec_.counted()[rng.below(std::ssize(codec_.counted()))]->key;
    if (!sample.contains(key)) return;
    Value::List bits = sample[key].as_list();
    const std::int64_t from = rng.below(std::ssize(bits));
    const std::int64_t to = from + rng.between(-params_.reach / 2, params_.reach / 2);
    std::swap(bits[from], bits[std::clamp<std::int64_t>(to, 0, std::ssize(bits) - 1)]);
    sample.set(key, std::move(bits));
  }

  Params params_;
  BackboneCodec codec_;
  /// Of the samples as counts.
  History history_;
  FlatSchedule schedule_;
  Population population_{32};
  std::vector<Candidate> samples_;
  std::set<std::string> tried_;
};

}  // namespace

void register_backbone_nas(Registry& registry) {
  registry.add<SearchAlgorithm, BackboneNas>("BackboneNas",
                                             "Evolves the blocks at which a ResNet widens and downsamples.");
}

}  // namespace vega::search
