#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "tests/core/data/numbered.hpp"

namespace vega::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::Ge;
using testing::HasSubstr;
using testing::Lt;

bool overlap(const std::set<int>& some, const std::set<int>& others) {
  return std::ranges::any_of(some, [&](int number) { return others.contains(number); });
}

TEST(Splits, SizesFollowThePortionTheLimitAndTheSearch) {
  struct Case {
    const char* keys;
    bool in_search;
    std::int64_t train;
    std::int64_t val;
  };
  for (const Case& expected : {Case{"", false, 90, 10},
                               {"train_portion: 0.29", false, 29, 71},
                               {"train_portion: 1", false, 100, 0},
                               {"train_portion: 1", true, 90, 10},
                               {"train_portion: 0.9999", false, 99, 1},
                               {"train_portion: 0.0001", false, 1, 99},
                               {"limit: 50", false, 45, 5},
                               {"limit: 500", false, 90, 10},
                               {"count: 2", false, 1, 1},
                               {"own_val: 7", false, 100, 7},
                               {"own_val: 7, limit: 20", false, 20, 7},
                               {"own_val: 7, train_portion: 0.8", false, 80, 20},
                               {"own_val: 7, train_portion: 1", false, 100, 0},
                               {"own_val: 7, train_portion: 1", true, 100, 7}}) {
    SCOPED_TRACE(expected.keys);
    const NumberedSource data(expected.keys, {.in_search = expected.in_search});
    EXPECT_EQ(std::ssize(data.members(Split::train)), expected.train);
    EXPECT_EQ(std::ssize(data.members(Split::val)), expected.val);
    EXPECT_FALSE(overlap(data.members(Split::train), data.members(Split::val)));
    EXPECT_THAT(data.members(Split::val), Each(Lt(2'000'000)));
    EXPECT_THAT(data.members(Split::test), AllOf(testing::SizeIs(11), Each(Ge(2'000'000))));
  }
}

TEST(Splits, EachClassIsHeldOutInProportion) {
  Rng rng(3);
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    std::vector<std::int64_t> cycle(rng.between(1, 30));
    std::ranges::generate(cycle, [&] { return rng.below(3) * rng.below(4); });
    const double portion = rng.uniform(0.3, 0.95);
    const std::string keys = fmt::format("count: {}, cycle: {}, run: {}, train_portion: {}",
                                         rng.between(50, 500), cycle, rng.between(1, 40), portion);
    const NumberedSource data(keys, {.seed = seed});
    std::map<double, double> excess;
    for (const double label : read_pass(data, Split::val).targets) excess[label] += portion;
    for (const double label : read_pass(data, Split::train, {.keep_last = true}).targets)
      excess[label] -= 1 - portion;
    for (const auto& [label, samples] : excess) EXPECT_NEAR(samples, 0, 2) << keys;
  }
}

TEST(Splits, TheSeedAloneDecidesAndEverySampleHasItsChance) {
  EXPECT_EQ(
      NumberedSource("", {.seed = 4}).members(Split::val),
      NumberedSource("batch_size: 3, shuffle: false", {.seed = 4, .in_search = true}).members(Split::val));
  const TempFolder cache;
  std::vector<int> times(21);
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    DataSource data(with_numbered(), yaml("{type: Numbered, common: {count: 21, train_portion: 0.67}}"),
                    {.seed = seed});
    data.open(cache.path());
    for (const auto& input : read_pass(data, Split::val).inputs) ++times[static_cast<int>(input[0])];
  }
  EXPECT_THAT(times, Each(AllOf(Ge(25), Lt(75))));
}

TEST(Splits, NoLimitValidatesOnWhatAnotherTrainsOn) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    std::set<int> trained;
    std::set<int> validated;
    for (const int limit : {2, 17, 100, 333, 1000}) {
      const NumberedSource data(fmt::format("count: 1000, cycle: [0, 1, 1, 2], limit: {}", limit),
                                {.seed = seed});
      trained.merge(data.members(Split::train));
      validated.merge(data.members(Split::val));
      EXPECT_LT(std::max(*trained.rbegin(), *validated.rbegin()), limit + 40);
    }
    EXPECT_FALSE(overlap(trained, validated));
  }
}

TEST(Splits, ALargerPortionValidatesOnPartOfWhatASmallerOneDoes) {
  const NumberedSource search("train_portion: 0.5");
  const NumberedSource later("train_portion: 0.8, limit: 60");
  EXPECT_THAT(later.members(Split::val), testing::IsSubsetOf(search.members(Split::val)));
}

TEST(Splits, WithoutHoldingOutALimitTakesExactlyTheFirstSamples) {
  EXPECT_THAT(NumberedSource("limit: 3, train_portion: 1").members(Split::train),
              testing::ElementsAre(0, 1, 2));
}

TEST(Splits, ALimitOnDataThatIsSortedByClassTakesEachClassInProportion) {
  const std::string sorted = "count: 1000, cycle: [0, 1, 1, 2], run: 250, ";
  const auto quarters = [](const std::set<int>& members) {
    std::array<int, 4> counts{};
    for (const int index : members) ++counts.at(index / 250);
    return std::array{counts[0], counts[1] + counts[2], counts[3]};
  };
  const NumberedSource data(sorted + "limit: 200");
  EXPECT_THAT(quarters(data.members(Split::train)), testing::ElementsAre(45, 90, 45));
  EXPECT_THAT(quarters(data.members(Split::val)), testing::ElementsAre(5, 10, 5));
  EXPECT_THAT(quarters(NumberedSource(sorted + "limit: 40, own_val: 7").members(Split::train)),
              testing::ElementsAre(10, 20, 10));
  const NumberedSource whole(sorted + "limit: 1000");
  EXPECT_THAT(data.members(Split::val), testing::IsSubsetOf(whole.members(Split::val)));
  EXPECT_FALSE(overlap(data.members(Split::train), whole.members(Split::val)));
}

TEST(Splits, TooFewSamplesAreAnError) {
  EXPECT_THAT(input_error([] { NumberedSource("limit: 1"); }),
              HasSubstr("common.limit: one training sample"));
  EXPECT_THAT(input_error([] { NumberedSource("count: 0"); }), HasSubstr("no training samples"));
}

}  // namespace
}  // namespace vega::test
