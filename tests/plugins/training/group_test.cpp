#include <deque>

#include "tests/plugins/training/rig.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

const std::string kDiverging = "trainer: {loss: MSELoss, optimizer: {type: SGD, params: {lr: 1e12}}}";

/// Advances the trials together for two epochs, and checks each against a run of its own.
void expect_same_as_alone(const std::string& base, const std::vector<std::string>& overlays) {
  std::deque<Rig> rigs;
  std::vector<std::unique_ptr<Training>> trainings;
  trainings.reserve(overlays.size());
  for (const std::string& overlay : overlays) {
    trainings.push_back(rigs.emplace_back(std::initializer_list{base, overlay}).open());
  }
  std::vector<Metrics> scores(rigs.size());
  std::vector<std::string> errors(rigs.size());
  for (int epoch = 0; epoch < 2; ++epoch) {
    std::vector<std::size_t> alive;
    std::vector<Training*> group;
    for (std::size_t i = 0; i < rigs.size(); ++i) {
      if (!errors[i].empty()) continue;
      alive.push_back(i);
      group.push_back(trainings[i].get());
    }
    std::size_t reports = 0;
    rigs[0].trainer->advance_together(
        group, 2, [&](std::size_t at, const EpochResult* result, const std::exception* error) {
          ++reports;
          if (result != nullptr) scores[alive[at]] = result->metrics;
          if (error != nullptr) errors[alive[at]] = error->what();
        });
    EXPECT_EQ(reports, group.size());
  }
  for (std::size_t i = 0; i < rigs.size(); ++i) {
    SCOPED_TRACE(overlays[i]);
    if (overlays[i] == kDiverging) {
      EXPECT_THAT(errors[i], testing::HasSubstr("training diverged"));
      continue;
    }
    const Rig alone({base, overlays[i]});
    const auto training = alone.open();
    training->advance(2);
    EXPECT_EQ(scores[i], training->advance(2).metrics);
    EXPECT_TRUE(read_file(rigs[i].checkpoint(2)) == read_file(alone.checkpoint(2)));
  }
}

TEST(Group, EachTrialEndsAsItWouldAloneAndOneThatDivergesHarmsNoOther) {
  expect_same_as_alone(kConvNet, {kDiverging, "", "trainer: {mixup: true}", "trainer: {engine: Torch}",
                                  "model: {type: Mlp, hidden: [3]}", "trainer: {optimizer: Adagrad}"});
}

TEST(Group, DataOfSeveralTurnsIsReadInOrder) {
  expect_same_as_alone("dataset: {common: {shape: [30000], val_size: 2}}", {"", "trainer: {optimizer: SGD}"});
}

TEST(Group, TrialsThatReadOtherBatchesAreKeptApart) {
  const std::vector<std::string> others{"trainer: {seed: 1}", "trainer: {max_train_steps: 2}",
                                        "dataset: {common: {batch_size: 5}}"};
  const std::string key = Rig({}).trainer->traits().group_key;
  EXPECT_NE(key, "");
  EXPECT_EQ(Rig({"trainer: {optimizer: SGD, epochs: 9, mixup: true}"}).trainer->traits().group_key, key);
  for (const std::string& other : others) EXPECT_NE(Rig({other}).trainer->traits().group_key, key) << other;
  expect_same_as_alone(
      "", {"", others[0], others[1], others[2], "trainer: {engine: {type: Torch, as_device: true}}"});
}

}  // namespace
}  // namespace vega::test
