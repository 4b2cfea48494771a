#include <map>
#include <set>

#include "tests/support/support.hpp"
#include "vega/search_space.hpp"

namespace vega {
namespace {

using test::yaml;
using testing::AllOf;
using testing::HasSubstr;

const std::string kParameters = R"(hyperparameters:
  - {key: nesterov, type: BOOL}
  - {key: optimizer, type: CATEGORY, range: [SGD, Adam, RMSprop]}
  - {key: momentum, type: INT, range: [0, 3]}
  - {key: batch, type: CATEGORY, range: [16, 32]}
)";
const std::string kRules = R"(condition:
  - {key: c1, child: nesterov, parent: momentum, type: IN, range: [1, 2]}
  - {child: momentum, parent: optimizer, type: NOT_EQUAL, range: [Adam, RMSprop]}
  - {child: momentum, parent: batch, type: equal, range: [32]}
forbidden:
  - {optimizer: Adam, batch: 16}
  - {momentum: 3, optimizer: SGD}
)";

/// The same rules, written out.
std::set<std::string> allowed_samples() {
  std::set<std::string> allowed;
  for (int code = 0; code < 48; ++code) {
    const std::string optimizer = std::array{"SGD", "Adam", "RMSprop"}[code % 3];
    const int momentum = code / 3 % 4;
    const int batch = code / 12 % 2 == 0 ? 16 : 32;
    if ((optimizer == "Adam" && batch == 16) || (optimizer == "SGD" && momentum == 3)) continue;
    const bool has_momentum = optimizer == "SGD" || batch == 32;
    Candidate sample;
    if (has_momentum && (momentum == 1 || momentum == 2)) sample.set("nesterov", code < 24);
    sample.set("optimizer", optimizer);
    if (has_momentum) sample.set("momentum", momentum);
    allowed.insert(to_json(sample.set("batch", batch)));
  }
  return allowed;
}

TEST(ParameterSpace, DrawsAndWalksExactlyWhatTheRulesAllow) {
  const ParameterSpace space(yaml(kParameters + kRules));
  std::set<std::string> drawn;
  Rng rng(3);
  for (int i = 0; i < 1000; ++i) {
    const Candidate sample = space.sample(rng);
    EXPECT_TRUE(space.contains(sample));
    EXPECT_EQ(space.decode(space.encode(parse_json(to_json(sample)))), sample);
    drawn.insert(to_json(sample));
  }
  EXPECT_EQ(drawn, allowed_samples());

  std::vector<std::string> walked;
  space.walk([&](const Point& point) { return !walked.emplace_back(to_json(space.decode(point))).empty(); });
  EXPECT_THAT(walked, testing::UnorderedElementsAreArray(allowed_samples()));
}

TEST(ParameterSpace, ContainsNothingElse) {
  const ParameterSpace space(yaml(kParameters + kRules));
  for (const char* sample :
       {"{optimizer: Adam, batch: 16}", "{optimizer: SGD, batch: 16}", "{optimizer: RMSprop, batch: 17}",
        "{optimizer: RMSprop, batch: 16, momentum: 0}", "{optimizer: RMSprop, batch: 16, x: 1}"}) {
    EXPECT_FALSE(space.contains(yaml(sample))) << sample;
  }
}

TEST(ParameterSpace, ProbesShowEveryEndAndChoiceWithItsOrigin) {
  const ParameterSpace space(yaml(kParameters + kRules));
  std::map<std::string, std::set<std::string>> seen;
  for (const Candidate& probe : space.probes()) {
    EXPECT_TRUE(space.contains(probe));
    for (const auto& [key, value] : probe.as_map()) {
      seen[key].insert(to_json(value));
      EXPECT_EQ(value.origin().key, key);
      EXPECT_EQ(value.origin().line, space.find(key)->origin.line);
    }
  }
  EXPECT_EQ(seen["nesterov"].size(), 2);
  EXPECT_EQ(seen["optimizer"].size(), 3);
  EXPECT_THAT(seen["momentum"], testing::IsSupersetOf({"0", "3"}));
  EXPECT_EQ(ParameterSpace(yaml(kParameters)).probes().size(), 3);
}

TEST(ParameterSpace, FindsWhatIsAllowedWhenThatIsRare) {
  std::string parameters = "hyperparameters:\n";
  std::string rules = "forbidden:\n";
  for (int i = 0; i < 30; ++i) {
    parameters += fmt::format("  - {{key: k{}, type: BOOL}}\n", i);
    rules += fmt::format("  - {{k{}: true}}\n", i);
  }
  const ParameterSpace space(yaml(parameters + rules));
  Rng rng(0);
  EXPECT_TRUE(space.contains(space.sample(rng)));
}

TEST(ParameterSpace, RefusesBadRules) {
  const std::pair<const char*, const char*> cases[] = {
      {"  - {key: batch, type: BOOL}", "batch: this key is searched twice; see line 5"},
      {"condition: [{child: batch, parent: optimiser, type: IN, range: [SGD]}]", "did you mean 'optimizer'"},
      {"condition: [{child: batch, parent: optimizer, type: IN, range: [sgd]}]", "'optimizer' takes one of"},
      {"condition: [{child: batch, parent: momentum, type: EQUAL, range: [1, 2]}]", "hyperparameter 'batch'"},
      {"condition: [{child: batch, parent: momentum, type: IN, range: [2, 1]}]", "[low, high]"},
      {"forbidden: [{momentum: 4}]", "'momentum' takes a whole number from 0 to 3"},
      {"forbidden: [{batch: 16}, {batch: 32}]", "no combination"}};
  for (const auto& [rules, message] : cases) {
    EXPECT_THAT(test::input_error([&] { ParameterSpace(yaml(kParameters + rules)); }),
                AllOf(HasSubstr("test.yaml:6"), HasSubstr(message)));
  }
  const std::string cycle = "condition: [{child: batch, parent: batch, type: IN, range: [16]}]";
  EXPECT_THAT(test::input_error([&] { ParameterSpace(yaml(kParameters + cycle)); }), HasSubstr("cycle"));
}

TEST(SearchSpace, TheDefaultClassReadsItsSection) {
  const auto create = [](const std::string& section) {
    return test::factory().create<SearchSpace>(ClassSpec::flat(yaml(section), "SearchSpace"))->parameters();
  };
  EXPECT_THAT(create(kParameters + kRules).keys(),
              testing::ElementsAre("nesterov", "optimizer", "momentum", "batch"));
  EXPECT_THAT(test::input_error([&] { create(kParameters + "conditions: []"); }), HasSubstr("'condition'"));
  EXPECT_THAT(test::input_error([&] { create("hyperparameters: []"); }), HasSubstr("nothing to search"));
}

}  // namespace
}  // namespace vega
