#include "tests/manual/pages.hpp"
#include "tests/support/program.hpp"

namespace vega::test {
namespace {

TEST(AlgorithmExamples, RunAtTheirFullSize) {
  const Workplace place;
  const Words files = files_in("configs/algorithms", ".yaml");
  EXPECT_GT(files.size(), 15);
  for (const std::string& file : files) {
    const Outcome outcome = place.vega({source_folder() / file});
    EXPECT_TRUE(succeeded(outcome)) << file;
    EXPECT_THAT(outcome.out, testing::HasSubstr("winner")) << file;
    EXPECT_EQ(outcome.err, "") << file;
  }
}

}  // namespace
}  // namespace vega::test
