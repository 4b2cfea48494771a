// The example plugin, built as a project of its own.

#include "tests/program/pipelines.hpp"

namespace vega::test {
namespace {

TEST(ExamplePlugin, BuildsApartAndRunsInAPipeline) {
  const Workplace place;
  const std::filesystem::path example = source_folder() / "plugins" / "example";
  const Words tools = {"-G", GENERATOR, fmt::format("-DCMAKE_MAKE_PROGRAM={}", MAKE_PROGRAM),
                       fmt::format("-DCMAKE_CXX_COMPILER={}", COMPILER)};
  const Words configure =
      Words{CMAKE_PROGRAM, "-S", example, "-Bbuild", "-Dvega_ROOT=" + build_folder().string()} + tools;
  ASSERT_TRUE(succeeded(Process(configure, place.path()).wait()));
  ASSERT_TRUE(succeeded(Process({CMAKE_PROGRAM, "--build", "build"}, place.path()).wait()));

  const std::string config = example / "rings.yaml";
  EXPECT_TRUE(ended_with(place.vega({config}), 2, {"rings.yaml:", "there is no"}));
  ASSERT_TRUE(succeeded(place.vega({config, "-t", "t", "--plugin", "build/example.so"})));
  EXPECT_EQ(place.trials("search").size(), 8);
  EXPECT_EQ(place.events("epoch").size(), 8 + 19);
  EXPECT_GT(performance_of(place, "search")["test_accuracy"].as_double(), 0.95);

  EXPECT_TRUE(succeeded(place.vega({config, "--dry-run", "--set", "general.plugins=[build/example.so]"})));
  const Words by_path = {"env",  "VEGA_PLUGIN_PATH=absent:build", Workplace::program(), "list", "dataset",
                         "Rings"};
  EXPECT_THAT(Process(by_path, place.path()).wait().out, testing::HasSubstr("rings (int; default 3"));
}

}  // namespace
}  // namespace vega::test
