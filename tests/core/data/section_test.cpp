#include "tests/core/data/numbered.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

DataSource checked(const std::string& parts, const DataOptions& options = {}) {
  return {with_numbered(), yaml("{type: Numbered, " + parts + "}"), options};
}

TEST(Section, ASplitsKeyWinsOverTheCommonOne) {
  const DataSource data = checked("common: {batch_size: 8}, train: {batch_size: 4}, test: {batch_size: 16}");
  EXPECT_EQ(data.batch_size(Split::train), 4);
  EXPECT_EQ(data.batch_size(Split::val), 8);
  EXPECT_EQ(data.batch_size(Split::test), 16);
  EXPECT_EQ(checked("train: {batch_size: 4}").batch_size(Split::test), 4);
  EXPECT_EQ(checked("common: null").batch_size(Split::train), 64);
}

TEST(Section, FaultsNameTheirKeyAndTheNearestValidOne) {
  for (const auto& [parts, message] : std::vector<std::pair<std::string, std::string>>{
           {"common: {batch_sze: 2}",
            "common.batch_sze: Numbered has no such key; did you mean 'batch_size'?"},
           {"common: {labels: [0], cuont: 2}",
            "common.cuont: Numbered has no such key; did you mean 'count'?"},
           {"train: {shufle: true}", "train.shufle: Numbered has no such key; did you mean 'shuffle'?"},
           {"test: {count: 3}", "test.count: Numbered has no such key here; did you mean 'common.count'?"},
           {"batch_size: 2", "batch_size: a dataset has no such key here; did you mean 'common.batch_size'?"},
           {"batch_sze: 2", "batch_sze: a dataset has no such key here; did you mean 'common.batch_size'?"},
           {"comon: {}", "comon: a dataset has no such key; did you mean 'common'?"},
           {"common: {train: {}}", "common.train: this belongs beside 'common'"},
           {"common: {batch_size: 0}", "common.batch_size: must be at least 1"},
           {"common: {batch_size: many}", "common.batch_size: expected a whole number"},
           {"common: {train_portion: 1.5}", "common.train_portion: must be at most 1"},
           {"val: {train_portion: 0.5}", "val.train_portion: this is about the training data"},
           {"test: {limit: 5}", "test.limit: this is about the training data"},
           {"train: 5", "train: expected a map"}}) {
    EXPECT_THAT(input_error([&] { checked(parts); }),
                testing::AllOf(HasSubstr("test.yaml:1:"), HasSubstr(message)));
  }
}

TEST(Section, AKeyWithoutEffectGetsOneWarning) {
  testing::internal::CaptureStderr();
  for (int trial = 0; trial < 3; ++trial)
    checked("common: {download: true, shuffle: true}, val: {drop_last: true}");
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 2) << warnings;
  EXPECT_THAT(warnings, HasSubstr("common.download: this key has no effect"));
  EXPECT_THAT(warnings, HasSubstr("val.drop_last: this key has no effect"));
}

TEST(Section, EverySplitIsScaledAsTrainingIsUnlessToldOtherwise) {
  const auto first_test_input = [](const std::string& parts) {
    const OpenSource data("{type: Numbered, " + parts + "}", {}, with_numbered());
    return read_pass(data, Split::test).inputs[0][0];
  };
  const std::string halve = "{transforms: [{type: Normalize, mean: 0, std: 2}, {type: Cutout, length: 1}]}";
  EXPECT_EQ(first_test_input("common: " + halve), 1e6);
  EXPECT_EQ(first_test_input("train: " + halve), 1e6);
  EXPECT_EQ(first_test_input("train: " + halve + ", val: {transforms: []}"), 2e6);
  EXPECT_EQ(first_test_input("test: " + halve), 0);
}

TEST(Section, SplitsMustAgreeOnTheShape) {
  EXPECT_THAT(input_error([] { checked("val: {transforms: [{type: Pad, padding: 1}]}"); }),
              HasSubstr("val.transforms: these transforms give val samples of 1x3x3, but training has 1"));
}

TEST(Section, TheKeyTellsSourcesApart) {
  const std::string key = checked("common: {batch_size: 2}").key();
  EXPECT_EQ(checked("common:   {batch_size: 2}").key(), key);
  EXPECT_NE(checked("common: {batch_size: 3}").key(), key);
  EXPECT_NE(checked("common: {batch_size: 2}", {.seed = 1}).key(), key);
}

}  // namespace
}  // namespace vega::test
