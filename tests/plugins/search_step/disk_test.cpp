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

}  // namespace
}  // namespace vega::test
