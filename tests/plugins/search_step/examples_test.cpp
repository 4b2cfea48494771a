#include "tests/support/program.hpp"

namespace vega::test {
namespace {

TEST(AlgorithmExamples, RunAsTheyAre) {
  const Workplace place;
  int examples = 0;
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator(source_folder() / "configs" / "algorithms")) {
    if (file.extension() != ".yaml") continue;
    const Outcome outcome = place.vega({file});
    EXPECT_TRUE(succeeded(outcome)) << file;
    EXPECT_THAT(outcome.out, testing::HasSubstr("winner")) << file;
    EXPECT_EQ(outcome.err, "") << file;
    ++examples;
  }
  EXPECT_GT(examples, 15);
}

}  // namespace
}  // namespace vega::test
