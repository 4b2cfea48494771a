#include "init_command.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "vega/advisor.hpp"
#include "vega/class_factory.hpp"
#include "vega/config.hpp"
#include "vega/log.hpp"

namespace vega::app {
namespace {

namespace fs = std::filesystem;

fs::path located(const fs::path& path) {
  if (path.empty()) return path;
  if (!fs::exists(path)) throw InputError(fmt::format("cannot find {}", path.string()));
  return fs::absolute(path).lexically_normal();
}

}  // namespace

void init_command(const InitArguments& arguments, const std::vector<std::string>& assignments,
                  const std::vector<fs::path>& plugins) {
  // Standard output is for the config alone.
  log::set_terminal_level(log::Level::warning);
  InitRequest request{located(arguments.data), arguments.target, located(arguments.weights), Value::Map{}};
  for (const std::string& text : assignments) {
    Override assignment = Override::parse(text);
    request.common.set_path(assignment.key, std::move(assignment.value));
  }
  const ClassFactory factory = ClassFactory::standard(plugins);
  std::vector<std::string> offers;
  // A built-in advisor may claim every file, so users' come first.
  std::vector<const ClassInfo*> advisors = factory.classes(Advisor::kKind);
  const fs::path built_in = fs::weakly_canonical(core_library_folder() / "vega" / "plugins");
  std::ranges::stable_partition(
      advisors, [&](const ClassInfo* info) { return info->library.parent_path() != built_in; });
  for (const ClassInfo* info : advisors) {
    const auto advisor = factory.create<Advisor>({info->name, {}});
    if (advisor->recognises(request)) return fmt::print("{}", advisor->propose(request));
    offers.push_back(fmt::format("\n  {}: {}", info->name, info->help));
  }
  throw InputError(fmt::format("{} is no data that vega can propose a config for. This build knows:{}",
                               arguments.data.string(),
                               offers.empty() ? " none" : fmt::to_string(fmt::join(offers, ""))));
}

}  // namespace vega::app
