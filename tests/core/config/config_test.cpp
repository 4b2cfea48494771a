#include "vega/config.hpp"

#include "tests/support/support.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

const std::string kTwoSteps = R"(pipeline: [a, b]
a:
  pipe_step: {type: X}
  dataset: {common: {data_path: ./data, batch_size: 8}}
  trainer:
    epochs: 1
    callbacks: [Hook]
    optimizer: {type: SGD, params: {lr: 0.1, momentum: 0.9}}
    loss: {type: L1, params: {reduction: sum}}
b:
  pipe_step: {type: X}
  dataset: {ref: a.dataset}
  trainer: {ref: a.trainer, optimizer: {params: {lr: 0.5}}, loss: {type: L2}}
)";

class Config : public testing::Test {
 protected:
  Value load(const std::vector<std::string>& texts, const std::vector<std::string>& assignments = {},
             const std::vector<Override>& replacements = {}) {
    ConfigSources sources{.replacements = replacements};
    for (const std::string& text : texts) {
      sources.files.push_back(folder / fmt::format("in{}/config.yaml", sources.files.size()));
      write_file(sources.files.back(), text);
    }
    for (const std::string& text : assignments) sources.assignments.push_back(Override::parse(text));
    return load_config(sources);
  }
  std::string refusal(const std::string& overlay) {
    return input_error([&] { load({kTwoSteps, overlay}); });
  }

  TempFolder folder;
};

TEST_F(Config, AReferenceMergesReplacesAndLeavesOutAsVegaDoes) {
  const Value trainer = load({kTwoSteps})["b"]["trainer"];
  EXPECT_EQ(trainer,
            yaml("{epochs: 1, optimizer: {type: SGD, params: {lr: 0.5, momentum: 0.9}}, loss: {type: L2}}"));
  EXPECT_EQ(trainer["epochs"].origin().line, 6);
}

TEST_F(Config, APathWithALeadingDotFollowsTheFileThatHasIt) {
  const std::string key = "b.dataset.common.data_path";
  EXPECT_EQ(load({kTwoSteps}).at_path(key).as_string(), folder / "in0/data");
  EXPECT_EQ(load({kTwoSteps, "a: {dataset: {common: {data_path: ./x}}}"}).at_path(key).as_string(),
            folder / "in1/x");
  EXPECT_EQ(load({kTwoSteps}, {key + "=x"}).at_path(key), Value("x"));
}

TEST_F(Config, AnAssignmentReachesThoseThatReferToItsSection) {
  const Value first = load({kTwoSteps}, {"a.trainer.epochs=5"});
  EXPECT_EQ(first.at_path("b.trainer.epochs"), Value(5));
  const Value second = load({kTwoSteps}, {"b.trainer.loss.params.delta=2"});
  EXPECT_EQ(second.at_path("b.trainer.loss"), yaml("{type: L2, params: {delta: 2}}"));
  EXPECT_EQ(second.at_path("a.trainer.loss.params"), yaml("{reduction: sum}"));
}

TEST_F(Config, KeysAddedToABareNameKeepItsClass) {
  const std::string bare = "a: {trainer: {optimizer: AdamW}}";
  const Value expected = yaml("{type: AdamW, params: {lr: 0.5}}");
  const std::string key = "a.trainer.optimizer";
  EXPECT_EQ(load({kTwoSteps, "a: {pipe_step: Y}"}).at_path("a.pipe_step.type"), Value("Y"));
  EXPECT_EQ(load({kTwoSteps, bare}).at_path("b.trainer.optimizer"), expected);
  EXPECT_EQ(load({kTwoSteps, bare}, {key + ".params.lr=0.5"}).at_path(key), expected);
  EXPECT_EQ(load({kTwoSteps, bare, "a: {trainer: {optimizer: {params: {lr: 0.5}}}}"}).at_path(key), expected);
}

TEST_F(Config, AReplacementReachesEveryKeyOfItsName) {
  const Value config = load({kTwoSteps, "b: {trainer: {epochs: 9}}"}, {}, {{"epochs", 3}});
  EXPECT_EQ(config.at_path("a.trainer.epochs"), Value(3));
  EXPECT_EQ(config.at_path("b.trainer.epochs"), Value(3));
}

TEST_F(Config, FaultsOfStructureAreNamed) {
  EXPECT_THAT(refusal("a: {trainer: {ref: b.trainer}}"), HasSubstr("leads back to itself"));
  EXPECT_THAT(refusal("b: {trainer: {ref: a.trainer.epochs}}"), HasSubstr("is not a section"));
  EXPECT_THAT(refusal("pipeline: [a, a]"), HasSubstr("listed twice"));
  EXPECT_THAT(refusal("pipeline: []"), HasSubstr("no step is listed"));
  EXPECT_THAT(refusal("genral: {seed: 1}"), HasSubstr("did you mean 'general'"));
  EXPECT_THAT(refusal("{pipeline: [../c], ../c: {pipe_step: X}}"), HasSubstr("a step's name cannot"));
  EXPECT_THAT(refusal("# " + std::string(5 << 20, 'x')), HasSubstr("limit of 4 MB"));
}

}  // namespace
}  // namespace vega::test
