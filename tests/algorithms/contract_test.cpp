#include "tests/algorithms/searching.hpp"

namespace vega {
namespace {

using test::simulate;
using test::yaml;
using testing::HasSubstr;

/// Every registered algorithm with a small budget, and the variants that run other code.
std::vector<std::string> sections() {
  std::vector<std::string> all = {
      "type: PBTHpo, policy: {config_count: 5, each_epochs: 2, total_rungs: 4}",
      "type: BohbHpo, policy: {total_epochs: -1, num_samples: 7, min_epochs: 2, max_epochs: 8, eta: 2}",
      "type: SHA, policy: {num_samples: 2, max_epochs: 9}",
      "type: GA, policy: {random_samples: 4, num_generation: 3, num_individual: 3, max_epochs: 1}",
      "type: EvolutionAlgorithm, policy: {num_sample: 14, num_individual: 3, max_epochs: 1}",
      "type: GridSearch, policy: {max_epochs: 1}"};
  for (const char* tuner : {"GP", "hebo", "tpe", "rf", "GA"}) {
    all.push_back(fmt::format(
        "type: BayesSearch, tuner: {}, warmup_count: 3, policy: {{num_sample: 10, max_epochs: 1}}", tuner));
  }
  for (const ClassInfo* info : test::factory().classes()) {
    if (info->kind != SearchAlgorithm::kKind) continue;
    for (const int total : {1, 40})
      all.push_back(fmt::format("type: {}, policy: {{total_epochs: {}}}", info->name, total));
  }
  return all;
}

ContractOptions backbone_options() {
  const Value section = yaml(R"(hyperparameters:
    - {key: network.depth, type: CATEGORY, range: [18, 101]}
    - {key: network.downsample, type: CATEGORY, range: [3, 4]})");
  const auto in_space = [](const Candidate& sample) {
    const Value::List& bits = sample["network.downsample"].as_list();
    const auto ones = std::ranges::count(bits, Value(1));
    return (ones == 3 || ones == 4) && bits.size() == (sample["network.depth"] == 18 ? 8 : 33);
  };
  return {.spaces = {section}, .in_space = in_space};
}

class EverySearchAlgorithm : public testing::TestWithParam<std::string> {};

TEST_P(EverySearchAlgorithm, KeepsTheContract) {
  const ClassSpec spec = ClassSpec::flat(yaml("{" + GetParam() + "}"));
  ContractOptions options = spec.type == "BackboneNas" ? backbone_options() : ContractOptions{};
  options.several_objectives = spec.type != "BossHpo";
  options.without_pauses = spec.type != "PBTHpo";
  EXPECT_THAT(check_search_contract(test::factory(), spec, options), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Registered, EverySearchAlgorithm, testing::ValuesIn(sections()));

TEST(EveryBudget, IsWellUsedAndCanBeRaised) {
  for (const char* type : {"Auto", "RandomSearch", "SHA", "ASHA", "Hyperband", "BOHB", "BOSS", "GA", "PBT"}) {
    Simulation simulation{.workers = 2, .epochs = 3};
    for (const int total : {50, 100, 300}) {
      const SimulatedSearch search =
          simulate(fmt::format("{{type: {}, policy: {{total_epochs: {}}}}}", type, total), simulation);
      EXPECT_LE(search.epochs_spent, total) << type;
      EXPECT_GE(search.epochs_spent, total * 3 / 4) << type;
      simulation.journal = search.events;
    }
  }
}

TEST(InitialSamples, ComeFirstInAnyAlgorithm) {
  for (const char* type : {"RandomSearch", "BOHB", "GA", "PBT"}) {
    const SimulatedSearch search =
        simulate(fmt::format("{{type: {}, policy: {{total_epochs: 30}}, initial: [{{x: 0.5, y: 1}}, {{x: "
                             "0.5, y: 1}}, {{x: 0}}]}}",
                             type),
                 {.epochs = 1, .configured = yaml("{y: 0.25}"), .resume_everywhere = true});
    EXPECT_EQ(search.trials[0].start.sample, yaml("{x: 0.5, y: 1}"));
    EXPECT_EQ(search.trials[1].start.sample, yaml("{x: 0, y: 0.25}"));
    EXPECT_EQ(search.trials[1].start.source, "initial");
    EXPECT_EQ(search.trials[2].start.source, "random");
  }
  const SimulatedSearch grid = simulate("{type: GridSearch, initial: [{a: {b: 2}}, {a.b: 3}]}", {},
                                        "[{key: a.b, type: INT, range: [1, 3], slice: 2}]");
  EXPECT_EQ(grid.trials.size(), 3);
  EXPECT_THAT(test::input_error([] { simulate("{type: GA, initial: [{x: 2}]}"); }),
              HasSubstr("'x' takes a number from 0 to 1"));
  EXPECT_THAT(test::input_error([] { simulate("{type: GA, initial: [{z: 1}]}"); }),
              HasSubstr("not a hyperparameter"));
}

/// Starts two trials, and breaks the rule that `fault` names.
class Faulty final : public SearchAlgorithm {
 public:
  struct Params {
    std::string fault;
    void describe(Schema& s) { s.field("fault", fault, "Which."); }
  };
  Faulty(Params params, const SearchProblem& problem)
      : fault_(std::move(params.fault)), space_(problem.space) {}

  [[nodiscard]] SearchPlan plan() const override { return {1, 2, 2}; }
  [[nodiscard]] Next ask(Rng& rng) const override {
    if (started_ == 2 && fault_ != "exceeds")
      return fault_ == "waits" ? Next(Wait{}) : Done{"two are enough"};
    if (fault_ == "twice") rng = Rng(0);
    if (fault_ == "resumed") rng = Rng(asked_++);
    if (fault_ == "not paused" && started_ == 1) return Promote{0, 1};
    return Start{fault_ == "space" ? Candidate() : space_.sample(rng)};
  }
  void tell(const TrialEvent& event) override { started_ += std::holds_alternative<Started>(event) ? 1 : 0; }

 private:
  std::string fault_;
  const ParameterSpace& space_;
  int started_ = 0;
  mutable int asked_ = 0;
};

TEST(TheContract, CatchesEachKindOfFault) {
  Registry registry;
  registry.add<SearchAlgorithm, Faulty>("Faulty", "For this test.");
  ClassFactory factory;
  factory.add(std::move(registry), "test");
  for (const char* fault : {"exceeds", "waits", "twice", "resumed", "not paused", "space"}) {
    EXPECT_THAT(check_search_contract(factory, {"Faulty", Value::Map{{"fault", fault}}},
                                      {.spaces = {yaml("hyperparameters: " + test::kSquare)}}),
                testing::Contains(HasSubstr(fault == std::string("space") ? "leaves the space" : fault)));
  }
}

}  // namespace
}  // namespace vega
