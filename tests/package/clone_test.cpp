// `./dev run` in a new clone of the last commit.

#include "tests/package/stranger.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;

TEST(Clone, AnOrdinaryUserBuildsItAndRunsTheMainJobInAPathWithSpaces) {
  if (::geteuid() != 0 || !exists(source_folder() / ".git")) GTEST_SKIP() << "needs root and a repository";
  const Stranger user;
  const fs::path clone = user / "my clone";
  const auto as_root = [&](const Words& command) { return Process(command, user.path()).wait(); };
  ASSERT_TRUE(succeeded(as_root({"git", "clone", "file://" + source_folder().string(), clone})));
  ASSERT_TRUE(succeeded(as_root({"chown", "-R", "--reference=.", clone})));

  // The user borrows root's caches, of packages and of objects, which saves a download and a cold build.
  ASSERT_TRUE(succeeded(as_root({clone / "dev", "build", "build.ninja"})));
  fs::remove_all(clone / "build");
  std::string cache = as_root({TOOLS "/bin/ccache", "--get-config", "cache_dir"}).out;
  cache.pop_back();
  Words cached = {"CCACHE_DIR=" + (user / "cache").string(), "CCACHE_READONLY=1", "CCACHE_NOSTATS=1",
                  "CCACHE_TEMPDIR=" + (user / "scratch").string()};
  // ccache's keys hold these.
  for (const char* name : {"LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES"}) {
    if (const char* value = std::getenv(name)) cached.push_back(fmt::format("{}={}", name, value));
  }

  user.write("config.yaml", kMainJob);
  ASSERT_TRUE(succeeded(user.does(cached + Words{clone / "dev", "run", "config.yaml", "-t", "t"},
                                  {"--lend", cache, user / "cache"})));
  EXPECT_TRUE(user.did_the_main_job("t"));
}

}  // namespace
}  // namespace vega::test
