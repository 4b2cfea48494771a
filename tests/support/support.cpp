#include "tests/support/support.hpp"

#include <cmath>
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

double largest_difference(const Weights& a, const Weights& b) {
  double largest = a.size() == b.size() ? 0 : INFINITY;
  for (const auto& [name, tensor] : a) {
    const auto others = b.at(name).as<float>();
    for (std::size_t i = 0; i < others.size(); ++i) {
      const double gap = std::abs(tensor.as<float>()[i] - others[i]);
      largest = std::isnan(gap) ? INFINITY : std::max(largest, gap);
    }
  }
  return largest;
}

}  // namespace test
}  // namespace vega
