// The rules of docs/architecture.md on who may know whom.

#include <algorithm>
#include <set>
#include <sstream>

#include "tests/support/program.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Not;
using Names = std::set<std::string>;

struct Line {
  /// Inside `core/`.
  fs::path file;
  std::string code;
};

/// Those that are not comments.
std::vector<Line> lines_of_core() {
  const fs::path core = source_folder() / "core";
  std::vector<Line> lines;
  for (const fs::path& file : fs::recursive_directory_iterator(core)) {
    if (file.extension() != ".cpp" && file.extension() != ".hpp") continue;
    std::istringstream text(read_file(file));
    for (std::string code; std::getline(text >> std::ws, code);) {
      if (!code.starts_with("//")) lines.push_back({file.lexically_relative(core), code});
    }
  }
  return lines;
}

/// The libraries that a built file itself names.
Names needed_by(const fs::path& file) {
  const Outcome listing = Process({READELF, "--dynamic", file}, build_folder()).wait();
  EXPECT_TRUE(succeeded(listing));
  Names needed;
  std::istringstream text(listing.out);
  for (std::string line; std::getline(text, line);) {
    if (line.find("(NEEDED)") == std::string::npos) continue;
    const std::size_t start = line.find('[') + 1;
    needed.insert(fs::path(line.substr(start, line.rfind(']') - start)).filename());
  }
  return needed;
}

TEST(Layering, TheCoreIncludesOnlyItselfAndLibrariesOtherThanTorch) {
  const auto is_in_core = [](const Line& line, const fs::path& header) {
    const fs::path core = source_folder() / "core";
    const std::vector folders{core / "include", core / "src", core / line.file.parent_path(),
                              build_folder() / "core" / "include"};
    return std::ranges::count(header, "..") == 0 &&
           std::ranges::any_of(folders, [&](const fs::path& folder) { return fs::exists(folder / header); });
  };
  int includes = 0;
  for (const Line& line : lines_of_core()) {
    if (!line.code.starts_with("#include")) continue;
    ++includes;
    const std::size_t start = line.code.find_first_of("\"<") + 1;
    const fs::path header = line.code.substr(start, line.code.find_first_of("\">", start) - start);
    if (line.code[start - 1] == '"') {
      EXPECT_TRUE(is_in_core(line, header)) << line.file << " includes " << header;
    }
    // These headers are for plugins, and nothing in the core includes them.
    if (line.file.parent_path() == "include/vega/torch") continue;
    for (const char* folder : {"torch/", "ATen/", "c10/", "vega/torch/"})
      EXPECT_FALSE(header.string().starts_with(folder)) << line.file << " includes " << header;
  }
  EXPECT_GT(includes, 100);
}

TEST(Layering, TheCoreNamesNoPluginsClass) {
  const std::map<fs::path, Names> allowed = {
      // Roles, which the classes that fill them claim as aliases.
      {"src/data/section.cpp", {"Default"}},
      {"src/config/settings.cpp", {"local", "mpi"}},
      // Words of stored formats, which classes happen to share.
      {"src/graph/arch_params.cpp", {"Prune"}},
      {"src/graph/saved_graph.cpp",
       {"Add", "Concat", "Dropout", "GroupNorm", "Linear", "Reshape", "Softmax", "Zero"}}};
  std::vector<Line> lines = lines_of_core();
  std::erase_if(lines, [](const Line& line) { return line.code.find('"') == std::string::npos; });
  Names names;
  for (const ClassInfo* info : factory().classes()) {
    names.insert(info->name);
    names.insert(info->aliases.begin(), info->aliases.end());
  }
  ASSERT_THAT(names, Contains("TrainPipeStep"));
  for (const std::string& name : names) {
    const std::string literal = '"' + name + '"';
    for (const auto& [file, code] : lines) {
      if (code.find(literal) == std::string::npos) continue;
      EXPECT_TRUE(allowed.contains(file) && allowed.at(file).contains(name)) << file << " has " << code;
    }
  }
}

TEST(Layering, NothingLinksAPluginAndOnlyPluginsLinkTorch) {
  const fs::path lib = build_folder() / "lib";
  const std::vector<fs::path> plugins = factory().libraries();
  const auto needed_without_plugins = [&](const fs::path& file) {
    Names needed = needed_by(file);
    for (const fs::path& plugin : plugins)
      EXPECT_THAT(needed, Not(Contains(plugin.filename().string()))) << file;
    return needed;
  };
  Names with_torch;
  for (const fs::path& plugin : plugins) {
    const Names needed = needed_without_plugins(plugin);
    EXPECT_THAT(needed, Contains("libvega_core.so")) << plugin;
    if (needed.contains("libc10.so")) with_torch.insert(plugin.stem());
  }
  EXPECT_EQ(with_torch, (Names{"torch_engine", "torchscript"}));
  for (const fs::path& file : {Workplace::program(), lib / "vega" / "vega-worker", lib / "libvega_core.so"}) {
    const Names needed = needed_without_plugins(file);
    EXPECT_THAT(needed, Each(Not(HasSubstr("torch")))) << file;
    EXPECT_THAT(needed, Not(Contains("libc10.so"))) << file;
  }
}

}  // namespace
}  // namespace vega::test
