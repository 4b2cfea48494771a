#include "new_plugin_command.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <map>

#include "monitor_commands.hpp"
#include "vega/class_factory.hpp"
#include "vega/files.hpp"
#include "vega/step_sections.hpp"
#include "vega/yaml.hpp"

namespace vega::app {
namespace {

namespace fs = std::filesystem;

/// Beside a folder for each kind, it has one with the files of every project.
fs::path templates() { return core_library_folder() / "vega" / "templates"; }
constexpr const char* kShared = "shared";

void check_name(const std::string& name) {
  constexpr std::size_t kLongest = 64;
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  if (!name.empty() && name.size() <= kLongest && std::ranges::all_of(name, is_plain) &&
      std::isalpha(name[0]) != 0)
    return;
  throw InputError(fmt::format(
      "'{}' cannot name a plugin: begin with a letter, and use up to {} ASCII letters, digits, '_' and '-'",
      name, kLongest));
}

/// `MyLoss` for `my_loss`.
std::string class_name(const std::string& name) {
  std::string result;
  bool begins_word = true;
  for (const char letter : name) {
    const bool separates = letter == '_' || letter == '-';
    if (!separates) result += begins_word ? static_cast<char>(std::toupper(letter)) : letter;
    begins_word = separates;
  }
  return result;
}

void check_class_name(const std::string& name) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("the plugin's class would be '{}', {}; choose another name", name, cause));
  };
  if (!parse_yaml(name, "NAME").is_string()) refuse("which YAML does not read as text");
  if (name == EvaluatorSection::kType || name == "Graph") refuse("which has a meaning of its own in configs");
  const ClassFactory factory = ClassFactory::standard();
  for (const ClassInfo* info : factory.classes()) {
    if (factory.find(info->kind, name) == info)
      refuse(fmt::format("and the {} '{}' has that name", info->kind, info->name));
  }
}

struct File {
  std::string content;
  fs::perms execution = fs::perms::none;
};

/// The kind's files, each followed by the shared one of its name.
std::map<fs::path, File> read_template(const std::string& kind) {
  std::map<fs::path, File> files;
  for (const fs::path& part : {templates() / kind, templates() / kShared}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(part)) {
      File& file = files[entry.path().filename()];
      file.content += read_file(entry);
      file.execution |= entry.status().permissions() & fs::perms::owner_exec;
    }
  }
  if (files["plugin.cpp"].content.find("vega/torch/") != std::string::npos)
    boost::replace_first(files["CMakeLists.txt"].content, "plugin.cpp)", "plugin.cpp TORCH)");
  return files;
}

void make_new_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::create_directory(folder, error)) return;
  if (!error || error == std::errc::file_exists)
    throw InputError(fmt::format("{} exists; choose another name, or move it away", folder.string()));
  throw InputError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
}

}  // namespace

std::vector<std::string> plugin_kinds() {
  std::vector<std::string> kinds;
  for (const fs::path& folder : fs::directory_iterator(templates())) {
    if (folder.filename() != kShared) kinds.push_back(folder.filename());
  }
  std::ranges::sort(kinds);
  return kinds;
}

void new_plugin_command(const fs::path& folder, const std::string& kind) {
  const std::vector<std::string> kinds = plugin_kinds();
  if (std::ranges::count(kinds, kind) == 0)
    throw InputError(fmt::format("there is no kind named '{}'{}", kind, suggest(kind, kinds)));
  const std::string name = (folder.has_filename() ? folder : folder.parent_path()).filename();
  check_name(name);
  const std::string type = class_name(name);
  check_class_name(type);

  std::map<fs::path, File> files = read_template(kind);
  make_new_folder(folder);
  for (auto& [path, file] : files) {
    boost::replace_all(file.content, "MyClass", type);
    boost::replace_all(file.content, "my_plugin", name);
    write_file(folder / path, file.content);
    fs::permissions(folder / path, file.execution, fs::perm_options::add);
  }
  fmt::print(R"(wrote {0}, with the {1} {2} in plugin.cpp and a tutorial in README.md. In that folder:
  cmake -S . -B build -Dvega_ROOT={3}
  cmake --build build
  ctest --test-dir build --output-on-failure
  vega config.yaml --plugin build/{4}.so
)",
             folder.string(), kind, type, shell_word(core_library_folder().parent_path().string()), name);
}

}  // namespace vega::app
