#include <fstream>

#include "tests/core/factory/gadget.hpp"
#include "tests/support/program.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

fs::path library(const std::string& name) { return build_folder() / "tests" / "gadgets" / (name + ".so"); }

std::string refusal(const std::vector<fs::path>& libraries) {
  ClassFactory classes;
  return input_error([&] {
    for (const fs::path& file : libraries) classes.add(file);
  });
}

bool is_loaded(const fs::path& file) {
  std::ifstream maps("/proc/self/maps");
  return std::string(std::istreambuf_iterator(maps), {}).find(file.string()) != std::string::npos;
}

TEST(ClassFactory, CreatesByNameOrAliasFromDeclaredParameters) {
  ClassFactory classes;
  classes.add(library("sound"));
  const auto create = [&](const std::string& text) {
    return classes.create<Gadget>(ClassSpec::flat(yaml(text)));
  };
  EXPECT_EQ(create("Widget")->size(), 2);
  EXPECT_EQ(create("{type: Doodad, size: 5}")->size(), 5);
  EXPECT_THAT(input_error([&] { create("type: Wigdet"); }),
              HasSubstr("test.yaml:1:1: type: there is no gadget named 'Wigdet'; did you mean 'Widget'?"));
  EXPECT_THAT(input_error([&] { create("type: Widget\nsize: 13"); }),
              HasSubstr("test.yaml:2:1: size: that is unlucky"));
  EXPECT_EQ(classes.get("gadget", "Widget").fields.at(0).help, "How large it is.");
}

TEST(ClassFactory, AClashNamesBothLibrariesAndARepeatIsNone) {
  EXPECT_THAT(refusal({library("sound"), library("twin")}),
              AllOf(HasSubstr("registered by both"), HasSubstr("sound.so"), HasSubstr("twin.so")));
  EXPECT_EQ(refusal({library("sound"), library("../gadgets/sound")}), "no error");
}

TEST(ClassFactory, RefusesALibraryThatDoesNotFitAndSaysWhy) {
  EXPECT_THAT(refusal({library("old_abi")}),
              HasSubstr("old_abi.so was built for plugin ABI 0, but this vega has"));
  EXPECT_THAT(refusal({library("old_torch")}), HasSubstr("old_torch.so was built for LibTorch 1.0"));
  EXPECT_THAT(refusal({library("no_entry")}), AllOf(HasSubstr("no_entry.so"), HasSubstr("vega_register")));
  EXPECT_THAT(refusal({library("unresolved")}),
              AllOf(HasSubstr("unresolved.so"), HasSubstr("absent_function")));
  EXPECT_THAT(refusal({library("absent")}), HasSubstr("cannot find the plugin"));
  const TempFolder folder;
  write_file(folder / "text.so", "This is not a library, whatever its name says.");
  EXPECT_THAT(refusal({folder.path()}), AllOf(HasSubstr("cannot load"), HasSubstr("text.so")));
}

TEST(ClassFactory, ALibraryWithAManifestIsLoadedWhenItIsFirstUsed) {
  const TempFolder folder;
  const fs::path copy = folder / "lazy.so";
  fs::copy_file(library("sound"), copy);
  ASSERT_TRUE(succeeded(Process({core_library_folder() / "vega/vega-manifest", copy}, folder.path()).wait()));
  // As an archive or an installer may leave it.
  fs::last_write_time(copy.string() + ".json", fs::last_write_time(copy) - std::chrono::hours(1));
  ClassFactory classes;
  classes.add(folder.path());
  EXPECT_EQ(classes.get("gadget", "Doodad").fields.at(0).default_value, Value(2));
  EXPECT_FALSE(is_loaded(copy));
  EXPECT_EQ(classes.create<Gadget>({"Widget", {}})->size(), 2);
  EXPECT_TRUE(is_loaded(copy));
}

TEST(ClassFactory, TheManifestOfAnotherLibraryIsNotBelieved) {
  const TempFolder folder;
  const fs::path copy = folder / "swapped.so";
  fs::copy_file(library("sound"), copy);
  ASSERT_TRUE(succeeded(Process({core_library_folder() / "vega/vega-manifest", copy}, folder.path()).wait()));
  const std::string sound = read_file(copy);
  const std::string manifest = read_file(copy.string() + ".json");
  for (const std::string& content : {read_file(library("old_torch")), sound.substr(0, 40), std::string()}) {
    write_file(copy, content);
    write_file(copy.string() + ".json", manifest);
    EXPECT_THAT(refusal({copy}), HasSubstr("swapped.so"));
  }
}

}  // namespace
}  // namespace vega::test
