// The algorithms that train every trial to the end.

#include "algorithms/register.hpp"
#include "algorithms/schedules/flat.hpp"

namespace vega::search {
namespace {

class RandomSearch final : public ComposedSearch {
 public:
  struct Params {
    Budget budget;
    void describe(Schema& s) { budget.describe(s, "10, or what total_epochs allows", "no cap"); }
  };

  RandomSearch(const Params& params, const SearchProblem& problem)
      : ComposedSearch(problem, schedule(params.budget.settled(problem.epochs)),
                       std::make_unique<RandomSampler>()) {}

 private:
  static std::unique_ptr<Schedule> schedule(Budget budget) {
    if (!budget.trials && !budget.total_epochs) budget.trials = 10;
    return std::make_unique<FlatSchedule>(budget);
  }
};

}  // namespace

void register_flat_searches(Registry& registry) {
  registry.add<SearchAlgorithm, RandomSearch>("RandomSearch", "Independent draws, each trained to the end.");
}

}  // namespace vega::search
