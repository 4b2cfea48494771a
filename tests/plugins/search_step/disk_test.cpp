// What a search leaves on the disk.

#include "tests/plugins/search_step/searches.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;

class SearchDisk : public SearchTest {
 protected:
  /// The trials that have a file whose name starts so.
  [[nodiscard]] std::set<std::string> holders(const std::string& start) const {
    std::set<std::string> ids;
    for (const fs::path& file : fs::recursive_directory_iterator(task() / "workers/s")) {
      if (file.filename().string().starts_with(start))
        ids.insert(*file.lexically_relative(task() / "workers/s").begin());
    }
    return ids;
  }
};

TEST_F(SearchDisk, OnlyTheWinnerKeepsItsScriptsState) {
  ASSERT_TRUE(
      succeeded(search_script(R"(touch "$VEGA_CHECKPOINT_DIR/state" notes; echo "{\"accuracy\": $x}")",
                              "s: {search_algorithm: {type: RandomSearch, policy: {num_sample: 12}}}")));
  EXPECT_EQ(holders("state"), winners());
  EXPECT_EQ(holders("notes").size(), 12);
}

TEST_F(SearchDisk, InheritedCheckpointsDoNotPileUpAndPbtCanStillBeExtended) {
  const std::string pbt =
      "s: {search_algorithm: {type: PBT, policy: {config_count: 4, each_epochs: 1, total_rungs: 30}}}";
  ASSERT_TRUE(succeeded(search_network(pbt)));
  const std::size_t before = trials("s").size();
  const auto heirs =
      std::ranges::count_if(events("trial"), [](const Value& trial) { return trial.contains("parent"); });
  ASSERT_GT(heirs, 25);
  EXPECT_LE(holders("inherited_").size(), 20);
  ASSERT_TRUE(
      succeeded(search_network(pbt, {"--resume", "--set", "s.search_algorithm.policy.total_rungs=32"})));
  EXPECT_GT(trials("s").size(), before);
  EXPECT_THAT(column("status"), testing::Not(testing::Contains("failed")));
}

}  // namespace
}  // namespace vega::test
