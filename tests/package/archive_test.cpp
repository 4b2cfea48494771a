// The archive that CPack makes, unpacked and moved by an ordinary user.

#include <sstream>

#include "tests/package/stranger.hpp"
#include "tests/program/hosts.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

/// For `table.yaml`: few epochs, however slow the machine is.
const Words kBrief = {"general.time_limit=1h", "search.search_algorithm.policy.total_epochs=16",
                      "search.trainer.epochs=8"};

class Archive : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    if (::geteuid() != 0) GTEST_SKIP() << "needs root";
    user = std::make_unique<Stranger>();
    const TempFolder packed;
    const Words pack = {CPACK_PROGRAM, "--config", build_folder() / "CPackConfig.cmake", "-B", packed.path()};
    ASSERT_TRUE(succeeded(Process(pack, packed.path()).wait()));
    const Words unpack = {CMAKE_PROGRAM, "-E", "tar", "xf", packed / PACKAGE_NAME ".tar.zst"};
    ASSERT_TRUE(succeeded(Process(unpack, user->path()).wait()));
    fs::rename(*user / PACKAGE_NAME, prefix());
  }
  static void TearDownTestSuite() { user.reset(); }

  static fs::path prefix() { return *user / "moved vega"; }
  static Outcome vega(const Words& arguments) { return user->does(Words{prefix() / "bin/vega"} + arguments); }
  static Outcome shell(const std::string& script) { return user->does({"sh", "-ec", script, prefix()}); }

  /// With the system's compiler, into `project/build`.
  static testing::AssertionResult builds(const fs::path& project) {
    const Words configure = {
        "cmake", "-S", project, "-B", project / "build", "-Dvega_ROOT=" + prefix().string()};
    const testing::AssertionResult configured = succeeded(user->does(configure));
    return configured ? succeeded(user->does({"cmake", "--build", project / "build"})) : configured;
  }
  static bool has_compiler() {
    return shell("command -v c++ && command -v cmake && command -v make").status == 0;
  }

  static inline std::unique_ptr<Stranger> user;
};

TEST_F(Archive, RunsTheMainJobAsTheBuildFolderDoes) {
  user->write("config.yaml", kMainJob);
  for (const std::string launcher : {"local", "mpi"}) {
    ASSERT_TRUE(
        succeeded(vega({"config.yaml", "-t", launcher, "--set", "general.cluster.launcher=" + launcher})));
    EXPECT_TRUE(user->did_the_main_job(launcher));
  }
}

TEST_F(Archive, RunsTheMainJobOnTwoMachines) {
  const Workplace place;
  const Hosts hosts(place, 2);
  place.write("config.yaml", kMainJob);
  place.write("cluster.yaml", R"(general:
  workers: 2
  threads: 1
  cluster: {master_ip: 10.77.0.1, slaves: [10.77.0.2], remote_shell: login})");
  const auto run_from = [&](const fs::path& home) {
    const Words command = hosts.on(
        1, {home / "bin/vega", "config.yaml", "cluster.yaml", "-t", home == prefix() ? "refused" : "t"});
    return Process(Stranger::without_checkout(command, {"--lend", prefix(), "/mnt"}), place.path()).wait();
  };
  EXPECT_TRUE(ended_with(run_from(prefix()), 2, {"moved vega, as that path has a ' '"}));
  const Outcome outcome = run_from("/mnt");
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.err, Not(HasSubstr("10.77.0.2")));
  EXPECT_THAT(outcome.out, HasSubstr("host 10.77.0.2: "));
}

TEST_F(Archive, RunsItsOwnConfigsOnItsOwnData) {
  const fs::path configs = prefix() / "share/vega/configs";
  EXPECT_TRUE(succeeded(vega({configs / "quickstart.yaml", "--dry-run"})));
  EXPECT_TRUE(succeeded(vega({configs / "algorithms/script.yaml", "-t", "script"})));
  Words table = {configs / "table.yaml", "-t", "table"};
  for (const std::string& assignment : kBrief) table = table + Words{"--set", assignment};
  ASSERT_TRUE(succeeded(vega(table)));
  EXPECT_THAT(vega({"predict", "tasks/table", prefix() / "share/vega/data/penguins/penguins.csv"}).out,
              HasSubstr("\nGentoo,"));
}

TEST_F(Archive, HasWhatItsLibrariesLoadByName) {
  // libvips reads these formats through modules.
  for (const char* label : {"dark", "light"}) {
    for (int index = 0; index < 6; ++index) {
      const fs::path photo =
          *user / "photos" / label / fmt::format("{}.{}", index, index < 3 ? "avif" : "bmp");
      fs::create_directories(photo.parent_path());
      const std::string colour = fmt::format("xc:rgb({0},{0},{1})", label[0] == 'd' ? 0 : 250, 30 * index);
      ASSERT_TRUE(
          succeeded(Process({fs::path(TOOLS) / "bin/magick", "-size", "16x16", colour, photo}, "/").wait()));
    }
  }
  // LibTorch multiplies through MKL's kernels, and the export is checked in ONNX Runtime.
  user->write("photos.yaml", R"(pipeline: [train, export]
train:
  pipe_step: {type: TrainPipeStep}
  dataset: {type: ImageFolder, common: {data_path: photos, batch_size: 4, transforms: [ToTensor]}}
  model: {model_desc: {type: Mlp, hidden: [8]}}
  trainer: {epochs: 1, engine: Torch}
export:
  pipe_step: {type: ExportPipeStep, formats: [onnx]}
  dataset: {ref: train.dataset}
)");
  ASSERT_TRUE(succeeded(vega({"photos.yaml", "-t", "photos"})));
  const Outcome predicted = vega({"predict", "tasks/photos", "photos", "--backend", "onnx"});
  ASSERT_TRUE(succeeded(predicted));
  EXPECT_EQ(std::ranges::count(predicted.out, '\n'), 1 + 12);
}

TEST_F(Archive, TakesOnlyTheCLibraryFromTheSystem) {
  const Outcome needed = shell(R"(cd "$0"
    ldd bin/vega lib/vega/plugins/*.so lib/vega/runtime/bin/* lib/vega/runtime/lib/*/*.so |
      grep -F ' => ' | grep -vF "$0" | awk '{print $1}' | sort -u)");
  ASSERT_THAT(needed.out, HasSubstr("libc.so.6"));
  std::istringstream names(needed.out);
  for (std::string name; names >> name;)
    EXPECT_THAT(name, testing::MatchesRegex(R"(lib(c|dl|m|mvec|pthread|resolv|rt|util)\.so\.[0-9])"));
}

TEST_F(Archive, ListsClassesWithoutLoadingPluginsWhateverTheirTimes) {
  for (const fs::path& file : fs::directory_iterator(prefix() / "lib/vega/plugins")) {
    if (file.extension() == ".so") fs::last_write_time(file, fs::file_time_type::clock::now());
  }
  const Outcome listed = shell(R"(LD_DEBUG=files "$0/bin/vega" list)");
  EXPECT_EQ(listed.out, user->vega({"list"}).out);
  EXPECT_THAT(listed.err, testing::AllOf(HasSubstr("libvega_core"), Not(HasSubstr("/plugins/"))));
}

TEST_F(Archive, HasTheLicencesAndTheCompletions) {
  const fs::path others = prefix() / "share/doc/vega/third-party";
  for (const char* name : {"cli11", "libstdcxx", "libtorch", "libvips", "mkl", "openmpi", "plotly", "x265"}) {
    EXPECT_THAT(read_file(others / "README.md"), HasSubstr(fmt::format("| {} |", name)));
    EXPECT_FALSE(fs::is_empty(others / name));
  }
  for (const char* file : {"doc/vega/LICENSE", "bash-completion/completions/vega", "zsh/site-functions/_vega",
                           "fish/vendor_completions.d/vega.fish"})
    EXPECT_TRUE(exists(prefix() / "share" / file)) << file;
}

TEST_F(Archive, APluginBuiltAgainstItUsesItsLibTorch) {
  if (!has_compiler()) GTEST_SKIP() << "needs the system's C++ compiler, CMake and make";
  ASSERT_TRUE(succeeded(vega({"new-plugin", "gate", "--kind", "operation"})));
  ASSERT_TRUE(builds("gate"));
  EXPECT_TRUE(succeeded(vega({"gate/config.yaml", "--plugin", "gate/build/gate.so"})));
}

TEST_F(Archive, AProgramBuiltAgainstItRunsAPipeline) {
  if (!has_compiler()) GTEST_SKIP() << "needs the system's C++ compiler, CMake and make";
  ASSERT_TRUE(succeeded(shell(R"(cp -r "$0/share/vega/examples/run_pipeline" .)")));
  ASSERT_TRUE(builds("run_pipeline"));
  const fs::path shared = prefix() / "share/vega";
  const Words program = {"run_pipeline/build/run_pipeline", shared / "configs/table.yaml",
                         shared / "data/penguins/penguins.csv"};
  const Outcome outcome = user->does(program + kBrief);
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("the task has finished"), HasSubstr("\nGentoo,")));
}

}  // namespace
}  // namespace vega::test
