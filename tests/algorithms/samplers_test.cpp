#include "tests/algorithms/searching.hpp"

namespace vega {
namespace {

using test::best_reward;
using test::by_sample;
using test::simulate;
using test::x_of;
using test::yaml;
using testing::HasSubstr;

const std::string kMixed =
    R"([{key: x, type: FLOAT, range: [0, 1]}, {key: lr, type: FLOAT_EXP, range: [1e-6, 1]},
  {key: n, type: INT, range: [0, 20]}, {key: act, type: CATEGORY, range: [a, b, c]}])";

double bowl(const Candidate& sample) {
  const double distance = std::hypot(x_of(sample) - 0.8, (std::log10(sample["lr"].as_double()) + 4) / 6,
                                     (sample["n"].as_double() - 5) / 20);
  return -distance - (sample["act"] == "b" ? 0 : 0.2);
}

double mean_best(const std::string& section, Simulation simulation, const std::string& space) {
  constexpr int kSeeds = 6;
  double sum = 0;
  for (simulation.seed = 0; simulation.seed < kSeeds; ++simulation.seed)
    sum += best_reward(simulate(section, simulation, space));
  return sum / kSeeds;
}

TEST(Tuners, ComeFarCloserThanRandomSearch) {
  const Simulation simulation{.workers = 2, .epochs = 1, .rewards = by_sample(bowl)};
  const double random = mean_best("{type: RandomSearch, policy: {num_sample: 40}}", simulation, kMixed);
  for (const char* tuner : {"GP", "hebo", "TPE", "RF"}) {
    EXPECT_GT(mean_best(fmt::format("{{type: BayesSearch, tuner: {}, num_samples: 40}}", tuner), simulation,
                        kMixed),
              0.8 * random)
        << tuner;
  }
  EXPECT_THAT(test::input_error([] { simulate("{type: BayesSearch, tuner: TEP}"); }),
              HasSubstr("no tuner 'TEP'"));
}

TEST(Tuners, LearnWhatTheQuotaRejects) {
  const SimulatedSearch search =
      simulate("{type: BayesSearch, tuner: GP, num_samples: 30}",
               {.epochs = 1,
                .rejects = [](const Candidate& sample) { return x_of(sample) > 0.3; },
                .rewards = by_sample(x_of)});
  EXPECT_GT(best_reward(search), 0.295);
  EXPECT_LT(search.trials.size(), 100);
}

TEST(Evolutions, SetMoreBitsThanRandomSearch) {
  const std::string bits = "[{key: x, type: CATEGORY, range: [30], generator: BinaryList}]";
  const Simulation simulation{.workers = 4, .epochs = 1, .rewards = by_sample([](const Candidate& sample) {
                                                           return 1.0 * std::ranges::count(
                                                                            sample["x"].as_list(), Value(1));
                                                         })};
  const double random = mean_best("{type: RandomSearch, policy: {num_sample: 150}}", simulation, bits);
  for (const char* type : {"GA", "EvolutionAlgorithm"}) {
    EXPECT_GT(mean_best(fmt::format("{{type: {}, policy: {{num_sample: 150}}}}", type), simulation, bits),
              random + 2)
        << type;
  }
}

TEST(SeveralObjectives, TrialsSpreadAlongTheFront) {
  // The front is y = 0.
  const auto rewards = [](TrialId, const Candidate& s, int) {
    return std::vector{x_of(s) - s["y"].as_double(), -x_of(s) - s["y"].as_double()};
  };
  for (const char* section :
       {"{type: GA, policy: {num_sample: 200}}", "{type: BayesSearch, tuner: GP, num_samples: 30}"}) {
    std::map<int, int> on_front;
    for (const SimulatedTrial& trial :
         simulate(section, {.objectives = 2, .epochs = 1, .rewards = rewards}).trials) {
      if (trial.start.sample["y"].as_double() < 0.02)
        ++on_front[std::min(3, static_cast<int>(4 * x_of(trial.start.sample)))];
    }
    EXPECT_THAT(on_front,
                testing::AllOf(testing::SizeIs(4), testing::Each(testing::Pair(testing::_, testing::Ge(3)))))
        << section;
  }
}

TEST(GridSearch, GoesLastKeyFastest) {
  Value samples;
  for (const SimulatedTrial& trial :
       simulate("GridSearch", {},
                "[{key: a, type: CATEGORY, range: [9, 3]}, {key: b, type: INT, range: [1]}]")
           .trials) {
    samples.push_back(trial.start.sample);
  }
  EXPECT_EQ(samples, yaml("[{a: 9, b: 0}, {a: 9, b: 1}, {a: 3, b: 0}, {a: 3, b: 1}]"));
  EXPECT_THAT(test::input_error([] { simulate("GridSearch"); }), HasSubstr("x: GridSearch needs 'slice'"));
  EXPECT_THAT(test::input_error([] { simulate("GridSearch", {}, "[{key: a, type: HALF, range: [1024]}]"); }),
              HasSubstr("the grid has over"));
}

TEST(RandomSearch, UsesUpASpaceWhoseLastPointsAreUnlikely) {
  const SimulatedSearch search = simulate("{type: RandomSearch, policy: {num_sample: 99}}", {.epochs = 1},
                                          "[{key: a, type: BINARY_CODE, range: [6]}]");
  EXPECT_EQ(search.trials.size(), 64);
}

TEST(BackboneNas, TurnsCountsIntoBitsAndBreeds) {
  const std::string listed =
      "[{key: n.depth, type: CATEGORY, range: [18]}, {key: n.downsample, type: CATEGORY, range: [3, 4]}]";
  const ParameterSpace space(yaml("hyperparameters: " + listed));
  const auto algorithm = make_search_algorithm({"BackboneNas", {}}, {test::factory(), space});
  EXPECT_EQ(algorithm->settings({}, yaml("{n.depth: 18, n.downsample: 3}"))["n.downsample"],
            yaml("[0, 0, 1, 0, 1, 0, 1, 0]"));

  const auto lateness = [](const Candidate& sample) {
    double sum = 0;
    for (int block = 0; block < 8; ++block)
      sum += block * sample["n.downsample"].as_list()[block].as_double();
    return sum;
  };
  const Simulation simulation{.epochs = 1,
                              .rewards = by_sample(lateness),
                              .in_space = [](const Candidate&) { return true; },
                              .resume_everywhere = true};
  EXPECT_EQ(best_reward(simulate("{type: BackboneNas, range: {max_sample: 60}}", simulation, listed)),
            4 + 5 + 6 + 7);
  EXPECT_THAT(test::input_error([] { simulate("BackboneNas"); }), HasSubstr("needs a ResNet's depth"));
}

}  // namespace
}  // namespace vega
