#include <algorithm>
#include <numeric>

#include "tests/core/data/passes.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

/// The test accuracy of taking the class whose training mean is nearest.
double nearest_mean_accuracy(const DataSource& data) {
  const Pass train = read_pass(data, Split::train);
  std::vector means(data.signature().outputs, std::vector<float>(train.inputs[0].size()));
  for (std::size_t i = 0; i < train.inputs.size(); ++i) {
    const auto count = static_cast<float>(std::ranges::count(train.targets, train.targets[i]));
    auto& mean = means[static_cast<std::size_t>(train.targets[i])];
    for (std::size_t k = 0; k < mean.size(); ++k) mean[k] += train.inputs[i][k] / count;
  }
  const Pass test = read_pass(data, Split::test);
  double right = 0;
  for (std::size_t i = 0; i < test.inputs.size(); ++i) {
    const auto distance = [&](const std::vector<float>& mean) {
      return std::inner_product(mean.begin(), mean.end(), test.inputs[i].begin(), 0.0, std::plus(),
                                [](float a, float b) { return (a - b) * (a - b); });
    };
    const auto nearest = std::ranges::min_element(means, {}, distance) - means.begin();
    right += static_cast<double>(nearest) == test.targets[i] ? 1 : 0;
  }
  return right / static_cast<double>(test.inputs.size());
}

TEST(Synthetic, ClassesCanBeLearntAtAnyShape) {
  for (const std::string keys :
       {"shape: [32]", "shape: [3, 8, 8]", "shape: [1, 9, 7], dtype: uint8", "shape: [4, 5]"}) {
    const OpenSource data("{type: Synthetic, common: {train_size: 400, test_size: 100, " + keys + "}}");
    EXPECT_GT(nearest_mean_accuracy(data), 0.9) << keys;
  }
}

TEST(Synthetic, RegressionTargetsFollowTheInputs) {
  const OpenSource data("{type: Synthetic, common: {task: regression}}");
  EXPECT_EQ(data.signature().outputs, 1);
  const Pass train = read_pass(data, Split::train);
  std::vector<double> direction(32);
  for (std::size_t i = 0; i < train.inputs.size(); ++i) {
    for (std::size_t k = 0; k < direction.size(); ++k) direction[k] += train.targets[i] * train.inputs[i][k];
  }
  const Pass test = read_pass(data, Split::test);
  int same_sign = 0;
  for (std::size_t i = 0; i < test.inputs.size(); ++i) {
    const double guess = std::inner_product(direction.begin(), direction.end(), test.inputs[i].begin(), 0.0);
    same_sign += guess * test.targets[i] > 0 ? 1 : 0;
  }
  EXPECT_GT(same_sign, 0.85 * 256);
}

TEST(Synthetic, ItsOwnSeedDecidesTheSamples) {
  const OpenSource first("{type: Synthetic}", {.seed = 1});
  EXPECT_EQ(first.fingerprint(), OpenSource("Synthetic", {.seed = 2}).fingerprint());
  EXPECT_NE(first.fingerprint(), OpenSource("{type: Synthetic, common: {seed: 1}}").fingerprint());
  EXPECT_NE(read_pass(first, Split::val).inputs, read_pass(first, Split::test).inputs);
}

TEST(Synthetic, RefusesAShapeThatIsEmptyOrHuge) {
  for (const std::string shape : {"[]", "[0]", "[99999999, 99999999, 99999999]"}) {
    EXPECT_THAT(input_error([&] { OpenSource("{type: Synthetic, common: {shape: " + shape + "}}"); }),
                HasSubstr("common.shape"));
  }
}

}  // namespace
}  // namespace vega::test
