#include <sstream>

#include "vega/advisor.hpp"
#include "vega/files.hpp"
#include "vega/plugin.hpp"
#include "vega/yaml.hpp"

namespace {

/// Tunes a shell script that lists its hyperparameters in comments: `# search: {key: x, ...}`.
class ScriptAdvisor final : public vega::Advisor {
 public:
  [[nodiscard]] bool recognises(const vega::InitRequest& request) const override {
    return request.data.extension() == ".sh";
  }

  [[nodiscard]] std::string propose(const vega::InitRequest& request) const override {
    constexpr std::string_view kMark = "# search:";
    vega::Value::List entries;
    std::istringstream lines(vega::read_file(request.data));
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with(kMark))
        entries.push_back(vega::parse_yaml(line.substr(kMark.size()), request.data));
    }
    if (entries.empty()) throw vega::InputError({request.data}, "no line starts with '{}'", kMark);

    vega::Value step;
    step.set("pipe_step", "SearchPipeStep")
        .set_path("search_space.hyperparameters", entries)
        .set_path("search_algorithm.objective_keys", request.target.empty() ? "loss" : request.target)
        .set_path("search_algorithm.policy.total_epochs", 10 * entries.size())
        .set(
            "trainer",
            vega::Value::Map{
                {"type", "ScriptRunner"}, {"script", request.data.string()}, {"flags", true}, {"epochs", 1}});
    return "# Tunes a script, ten trials for each hyperparameter.\n" +
           vega::to_yaml(vega::Value::Map{{"pipeline", "search"}, {"search", step}});
  }
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Advisor, ScriptAdvisor>("MyClass", "A shell script with '# search:' comments.");
}
