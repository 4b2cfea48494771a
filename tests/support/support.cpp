#include "tests/support/support.hpp"

#include <cstdlib>

#include "vega/yaml.hpp"

namespace vega {

void PrintTo(const Value& value, std::ostream* out) { *out << to_json(value); }

namespace test {

namespace fs = std::filesystem;

TempFolder::TempFolder() {
  std::string pattern = fs::temp_directory_path() / "vega test XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Value yaml(const std::string& text) { return parse_yaml(text, "test.yaml"); }

const ClassFactory& factory() {
  static const ClassFactory standard = ClassFactory::standard();
  return standard;
}

fs::path source_folder() { return VEGA_SOURCE_DIR; }
fs::path build_folder() { return core_library_folder().parent_path(); }

std::string input_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace test
}  // namespace vega
