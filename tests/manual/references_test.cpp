// Whatever a page points to must exist.

#include <algorithm>

#include "tests/manual/pages.hpp"
#include "tests/support/program.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;

TEST(Pages, LinkToFilesAndHeadingsThatExist) {
  for (const fs::path name : page_names()) {
    for (const std::string& link : find_all(Page(name).prose, R"(\]\((?!https?:)([^)]+)\))")) {
      const std::size_t mark = link.find('#');
      const fs::path target = mark == 0 ? name : name.parent_path() / link.substr(0, mark);
      EXPECT_TRUE(fs::exists(source_folder() / target)) << name << " links to " << link;
      if (mark == std::string::npos) continue;
      EXPECT_THAT(Page(target).anchors, Contains(link.substr(mark + 1))) << name << " links to " << link;
    }
  }
}

TEST(Pages, NameFilesHeadersAndBenchmarksThatExist) {
  for (const std::string& name : page_names()) {
    const std::string text = read_file(source_folder() / name);
    for (const auto& [pattern, file] :
         {std::pair{R"(`((?:benchmarks|configs|tests|tools)/[\w./-]*)[` ])", "{}"},
          {R"([`<](vega/[\w/]+\.hpp))", "core/include/{}"},
          {R"(\./dev bench ([a-z_]+))", "benchmarks/{}.py"}}) {
      for (const std::string& found : find_all(text, pattern))
        EXPECT_TRUE(fs::exists(source_folder() / fmt::format(fmt::runtime(file), found)))
            << name << " names " << found;
    }
  }
}

TEST(Pages, AreAllLinkedFromTheReadme) {
  const std::string readme = Page("README.md").prose;
  for (const fs::path name : files_in("docs", ".md")) {
    if (name.parent_path() != "docs") continue;
    EXPECT_THAT(readme, HasSubstr(fmt::format("({}", name.string())));
  }
}

TEST(Pages, NameTheTestsOfTheirPromisesRightly) {
  std::string tests;
  for (const std::string& file : files_in("tests", ".cpp")) tests += read_file(source_folder() / file);
  const Words named = find_all(Page("docs/reliability.md").prose, R"(`([A-Z]\w+\.\w*))");
  ASSERT_FALSE(named.empty());
  for (std::string name : named) {
    name.replace(name.find('.'), 1, ", ");
    EXPECT_NE(tests.find("(" + name), std::string::npos) << name;
  }
}

}  // namespace
}  // namespace vega::test
