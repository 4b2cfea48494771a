// `vega new-plugin`, the contract and the reference. tests/peers/test_templates.py builds and runs every
// kind.

#include "tests/support/program.hpp"
#include "vega/contract.hpp"
#include "vega/files.hpp"
#include "vega/manual.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(NewPlugin, WritesAProjectThatPassesItsContractAndRuns) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.vega({"new-plugin", "hill-climb", "--kind", "search_algorithm"})));
  const auto run = [&](const Words& command) {
    return succeeded(Process(command, place / "hill-climb").wait());
  };
  ASSERT_TRUE(run({CMAKE_PROGRAM, "-S.", "-Bbuild", "-Dvega_ROOT=" + build_folder().string(), "-G", GENERATOR,
                   fmt::format("-DCMAKE_MAKE_PROGRAM={}", MAKE_PROGRAM),
                   fmt::format("-DCMAKE_CXX_COMPILER={}", COMPILER), "-DCMAKE_BUILD_TYPE=None"}));
  ASSERT_TRUE(run({CMAKE_PROGRAM, "--build", "build"}));
  EXPECT_TRUE(run({CTEST_PROGRAM, "--test-dir", "build", "--output-on-failure", "--no-tests=error"}));

  const std::string library = "hill-climb/build/hill-climb.so";
  ASSERT_TRUE(succeeded(
      place.vega({"hill-climb/config.yaml", "-t", "t", "--plugin", library, "--set", "general.workers=1"})));
  std::map<std::string, int> sources;
  for (const Value& trial : place.events("trial")) ++sources[trial["source"].as_string()];
  EXPECT_EQ(sources, (std::map<std::string, int>{{"climb", 5}, {"random", 3}}));
  EXPECT_THAT(place.vega({"schema", "--plugin", library}).out, HasSubstr("\"HillClimb\""));
}

TEST(NewPlugin, KnowsEveryKindThatHasAClass) {
  const Workplace place;
  const std::string manual = read_file(source_folder() / "docs" / "plugins.md");
  for (const ClassInfo* info : factory().classes()) {
    const std::string name = "my_" + info->kind;
    if (fs::exists(place / name)) continue;
    ASSERT_TRUE(succeeded(place.vega({"new-plugin", name, "--kind", info->kind})));
    for (const char* file : {"CMakeLists.txt", "README.md", "config.yaml", "contract_test.cpp", "plugin.cpp"})
      EXPECT_THAT(read_file(place / name / file),
                  testing::Not(testing::AnyOf(HasSubstr("MyClass"), HasSubstr("my_plugin"))));
    EXPECT_THAT(manual, HasSubstr("templates/" + info->kind + "/README.md"));
  }
}

TEST(NewPlugin, RefusesWhatWouldNotWorkAndWritesNothing) {
  const Workplace place;
  const auto refused = [&](const std::string& name, const std::string& kind, const std::string& phrase) {
    EXPECT_TRUE(ended_with(place.vega({"new-plugin", name, "--kind", kind}), 2, {phrase}));
  };
  refused("mine", "optimiser", "did you mean 'optimizer'?");
  refused("mine", "shared", "there is no kind");
  for (const char* name : {"", ".", "..", "2fast", "my loss", "a;b", "größe"})
    refused(name, "loss", "cannot name a plugin");
  refused("adam", "optimizer", "the optimizer 'Adam' has that name");
  refused("no", "loss", "YAML");
  refused("absent/mine", "loss", "cannot make the folder");
  EXPECT_TRUE(fs::is_empty(place.path()));

  const fs::path kept = place.write("mine/plugin.cpp", "my work");
  place.write("file", "");
  for (const char* name : {"mine", "mine/", "file"}) refused(name, "loss", "exists");
  EXPECT_EQ(read_file(kept), "my work");
}

TEST(Contract, FindsTheUsualMistakes) {
  const Workplace place;
  fs::copy(build_folder() / "lib" / "breaches.so", place.path());
  const fs::path config = place.write("config.yaml", R"(
pipeline: train
train:
  pipe_step: TrainPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model: {model_desc: {type: Mlp, hidden: [4]}}
  trainer: {epochs: 20, with_valid: false, callbacks: Forgetful}
)");
  EXPECT_THAT(check_contract(place / "breaches.so", config),
              testing::UnorderedElementsAre(
                  HasSubstr("the pipeline: a run that was stopped and resumed has other results"),
                  HasSubstr("HalfGradient: a gradient is"),
                  HasSubstr("LastBatch: its scores depend on how the samples are divided"),
                  HasSubstr("OneRank: its scores are not those of all ranks"),
                  HasSubstr("Unscaled: it does not multiply"),
                  HasSubstr("Counting: its rates depend on earlier calls"),
                  HasSubstr("Patchy: it does not write all"), HasSubstr("Cursor: train sample 3 differs"),
                  HasSubstr("Renaming: it changes names")));
}

TEST(Reference, IsCurrent) {
  for (const char* optional : {"Table", "ImageFolder"}) {
    if (factory().find("dataset", optional) == nullptr) GTEST_SKIP() << "this build lacks optional plugins";
  }
  if (factory().find("backend", "OnnxRuntime") == nullptr || factory().find("transport", "Mpi") == nullptr)
    GTEST_SKIP() << "this build lacks optional plugins";
  EXPECT_TRUE(read_file(source_folder() / "docs" / "reference.md") == class_reference(factory()))
      << "renew it: build/bin/vega reference > docs/reference.md";
}

}  // namespace
}  // namespace vega::test
