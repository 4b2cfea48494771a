#include <csignal>
#include <thread>

#include "tests/core/data/numbered.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;

class Cache : public testing::Test {
 protected:
  Cache() {
    Numbered::on_load = [this] { ++loads; };
  }
  ~Cache() override { Numbered::on_load = {}; }

  Pass open_and_read(const std::string& common = "", int threads = 1) const {
    DataSource data(with_numbered(), yaml("{type: Numbered, common: {" + common + "}}"), {});
    data.open(folder / "cache", threads);
    return read_pass(data, Split::train);
  }

  TempFolder folder;
  std::atomic<int> loads = 0;
};

TEST_F(Cache, IsFilledAnewOnlyForOtherContent) {
  const DataSource unopened(with_numbered(), yaml("Numbered"), {});
  EXPECT_EQ(loads, 0);
  const Pass first = open_and_read();
  EXPECT_EQ(open_and_read(), first);
  open_and_read("batch_size: 5, limit: 30, train_portion: 0.5, transforms: [ToTensor]");
  EXPECT_EQ(loads, 1);
  EXPECT_NE(open_and_read("run: 2"), first);
  EXPECT_EQ(loads, 2);
}

TEST_F(Cache, ManyOpenersFillItOnce) {
  Numbered::on_load = [this] {
    ++loads;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  };
  std::vector<Pass> passes(4);
  {
    std::vector<std::jthread> openers;
    openers.reserve(passes.size());
    for (Pass& pass : passes) openers.emplace_back([&] { pass = open_and_read("count: 2000", 2); });
  }
  EXPECT_EQ(loads, 1);
  fs::remove_all(folder / "cache");
  EXPECT_THAT(passes, testing::Each(open_and_read("count: 2000")));
}

TEST_F(Cache, AKillWhileFillingLeavesNothingThatIsUsed) {
  const auto die_while_filling = [&] {
    Numbered::on_load = [] { std::raise(SIGKILL); };
    open_and_read();
  };
  EXPECT_EXIT(die_while_filling(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_FALSE(fs::is_empty(folder / "cache"));
  EXPECT_EQ(open_and_read(), read_pass(NumberedSource(""), Split::train));
  for (const auto& entry : fs::directory_iterator(folder / "cache"))
    EXPECT_NE(entry.path().extension(), ".partial");
}

TEST_F(Cache, AFileThatWasCutOrBlankedIsMadeAgain) {
  const Pass first = open_and_read();
  for (const bool blanked : {false, true}) {
    for (const auto& entry : fs::directory_iterator(folder / "cache")) {
      const auto size = entry.file_size();
      fs::resize_file(entry, blanked ? 0 : size / 2);
      if (blanked) fs::resize_file(entry, size);
    }
    EXPECT_EQ(open_and_read(), first);
  }
  EXPECT_EQ(loads, 3);
}

TEST_F(Cache, ALabelOutOfRangeIsRefusedEveryTime) {
  for (const int threads : {1, 2}) {
    EXPECT_THAT(input_error([&] { open_and_read("count: 3, cycle: [0, 1, -1]", threads); }),
                testing::HasSubstr("Numbered's train sample 2 has the label -1, outside 0 to 9"));
  }
}

}  // namespace
}  // namespace vega::test
