#include <algorithm>
#include <numeric>

#include "tests/core/data/numbered.hpp"

namespace vega::test {
namespace {

using testing::ElementsAre;

std::string augmented(std::int64_t count, std::int64_t batch, int side) {
  return fmt::format(
      "{{type: Synthetic, common: {{shape: [3, {2}, {2}], dtype: uint8, train_size: {0}, val_size: {0}, "
      "test_size: 0, "
      "batch_size: {1}, transforms: [{{type: RandomCrop, size: {2}, padding: 2}}, {{type: RandomRotation, "
      "degrees: 30}}, ToTensor, {{type: Normalize, mean: 0.3, std: 0.7}}]}}}}",
      count, batch, side);
}

/// The ranks' batches at each step, joined.
Pass join_ranks(const DataSource& data, Split split, int ranks) {
  std::vector<Pass> parts(ranks);
  for (int rank = 0; rank < ranks; ++rank)
    parts[rank] = read_pass(data, split, {.rng = Rng(9), .rank = rank, .ranks = ranks});
  Pass whole;
  whole.batch_sizes.resize(parts[0].batch_sizes.size());
  std::vector<std::size_t> taken(ranks);
  for (std::size_t step = 0; step < whole.batch_sizes.size(); ++step) {
    for (int rank = 0; rank < ranks; ++rank) {
      EXPECT_EQ(parts[rank].batch_sizes.size(), whole.batch_sizes.size());
      const std::int64_t size = parts[rank].batch_sizes.at(step);
      EXPECT_LE(size, data.batch_size(split));
      whole.batch_sizes[step] += size;
      for (std::int64_t row = 0; row < size; ++row, ++taken[rank]) {
        whole.inputs.push_back(parts[rank].inputs[taken[rank]]);
        whole.targets.push_back(parts[rank].targets[taken[rank]]);
      }
    }
  }
  return whole;
}

TEST(Streams, RanksTogetherSeeWhatOneRankSeesAtTheirTotalBatchSize) {
  Rng rng(1);
  for (int round = 0; round < 30; ++round) {
    const std::int64_t count = rng.between(1, 60);
    const std::int64_t batch = rng.between(1, 9);
    const auto ranks = static_cast<int>(rng.between(2, 5));
    const OpenSource shared(augmented(count, batch, 3));
    const OpenSource alone(augmented(count, batch * ranks, 3));
    for (const Split split : {Split::train, Split::val}) {
      EXPECT_EQ(join_ranks(shared, split, ranks), read_pass(alone, split, {.rng = Rng(9)}))
          << count << " samples, " << ranks << " ranks of " << batch;
    }
  }
}

TEST(Streams, NoRankTrainsOnASingleSample) {
  for (int count = 2; count < 30; ++count) {
    const NumberedSource data(fmt::format("count: {}, train_portion: 1, batch_size: 4", count));
    for (int ranks = 1; ranks <= 3; ++ranks) {
      for (int rank = 0; rank < ranks; ++rank) {
        EXPECT_THAT(read_pass(data, Split::train, {.rank = rank, .ranks = ranks}).batch_sizes,
                    testing::Each(testing::Ne(1)));
      }
    }
  }
}

TEST(Streams, ThreadsAndBatchSizeChangeNoSample) {
  const OpenSource data(augmented(70, 16, 31));
  const Pass serial = read_pass(data, Split::train);
  EXPECT_TRUE(read_pass(data, Split::train, {.threads = 2}) == serial);
  EXPECT_TRUE(read_pass(data, Split::train, {.threads = 64}) == serial);
  EXPECT_TRUE(read_pass(OpenSource(augmented(70, 5, 31)), Split::train).inputs == serial.inputs);
  // One that is dropped early must not leave a thread at work.
  EXPECT_EQ(data.stream(Split::train, {.threads = 2})->next()->size, 16);
}

TEST(Streams, WithOneThreadNoOtherStarts) {
  const auto thread_count = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto read_in_a_fresh_process = [&] {
    read_pass(OpenSource(augmented(40, 16, 31)), Split::train);
    std::_Exit(static_cast<int>(thread_count()));
  };
  EXPECT_EXIT(read_in_a_fresh_process(), testing::ExitedWithCode(1), "");
}

TEST(Streams, OnlyTrainingIsShuffled) {
  const NumberedSource data("shuffle: true");
  EXPECT_EQ(data.numbers(Split::train, {.rng = Rng(1)}), data.numbers(Split::train, {.rng = Rng(1)}));
  EXPECT_NE(data.numbers(Split::train, {.rng = Rng(1)}), data.numbers(Split::train, {.rng = Rng(2)}));
  EXPECT_TRUE(std::ranges::is_sorted(data.numbers(Split::val)));
  EXPECT_FALSE(std::ranges::is_sorted(NumberedSource("").numbers(Split::train)));
  EXPECT_TRUE(std::ranges::is_sorted(NumberedSource("shuffle: false").numbers(Split::train)));
}

TEST(Streams, OnlyTrainingDropsSamplesAndNeverAll) {
  const auto sizes = [](const char* keys, Split split, const StreamOptions& options = {}) {
    return read_pass(NumberedSource(keys), split, options).batch_sizes;
  };
  EXPECT_THAT(sizes("batch_size: 40", Split::train), ElementsAre(40, 40, 10));
  EXPECT_THAT(sizes("batch_size: 40, drop_last: true", Split::train), ElementsAre(40, 40));
  EXPECT_THAT(sizes("batch_size: 40, drop_last: true", Split::train, {.keep_last = true}),
              ElementsAre(40, 40, 10));
  EXPECT_THAT(sizes("batch_size: 1000000000, drop_last: true", Split::train), ElementsAre(90));
  EXPECT_THAT(sizes("batch_size: 89", Split::train), ElementsAre(89));
  EXPECT_THAT(sizes("batch_size: 9, drop_last: true", Split::val), ElementsAre(9, 1));
  EXPECT_THAT(sizes("batch_size: 5, drop_last: true", Split::test), ElementsAre(5, 5, 1));
}

TEST(Streams, ABatchHasEveryInputAndSaysWhichSamplesItHolds) {
  const NumberedSource data("batch_size: 7");
  const std::set<int> members = data.members(Split::train);
  const std::vector<int> by_position(members.begin(), members.end());
  const auto stream = data.stream(Split::train, {});
  const auto bare = data.stream(Split::train, {.with_inputs = false});
  while (Batch* batch = stream->next()) {
    const Batch* without = bare->next();
    EXPECT_EQ(without->samples, batch->samples);
    EXPECT_TRUE(without->inputs.empty());
    for (std::int64_t row = 0; row < batch->size; ++row) {
      const int number = by_position.at(batch->samples.at(row));
      EXPECT_EQ(batch->inputs[0].as<float>()[row], number);
      EXPECT_EQ(batch->inputs[1].as<std::int64_t>()[(2 * row) + 1], -number);
      EXPECT_EQ(without->targets.as<std::int64_t>()[row], number % 2);
    }
    // The caller may take the tensors.
    batch->inputs.pop_back();
    batch->targets = {};
  }
}

TEST(Streams, RescalingIsRightAtEveryLengthAndAlignment) {
  Rng rng(2);
  for (int round = 0; round < 20; ++round) {
    std::vector<int> means(round % 4 == 0 ? rng.between(60, 70) : rng.between(1, 5));
    std::iota(means.begin(), means.end(), 0);
    const auto with = [&, width = rng.between(1, 90)](const std::string& transforms) {
      return read_pass(
          OpenSource(fmt::format("{{type: Synthetic, common: {{shape: [{}, 1, {}], train_size: 1, "
                                 "val_size: 1, test_size: 5, transforms: [{}]}}}}",
                                 means.size(), width, transforms)),
          Split::test);
    };
    Pass expected = with("");
    for (std::vector<float>& input : expected.inputs) {
      for (std::size_t i = 0; i < input.size(); ++i)
        input[i] = (input[i] - static_cast<float>(i % means.size())) / 2;
    }
    EXPECT_TRUE(with(fmt::format("{{type: Normalize, mean: {}, std: 2}}", Value::list_of(means))) == expected)
        << round;
  }
}

TEST(Streams, ImagesLieChannelsLast) {
  const OpenSource data("{type: Synthetic, common: {shape: [3, 4, 5], batch_size: 2}}");
  EXPECT_EQ(data.signature().inputs[0].shape, (Shape{3, 4, 5}));
  EXPECT_EQ(data.stream(Split::val, {})->next()->inputs[0].shape, (Shape{2, 4, 5, 3}));
}

}  // namespace
}  // namespace vega::test
