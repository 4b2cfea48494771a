#include "monitor_commands.hpp"
#include "vega/observer.hpp"

namespace vega::app {

void report_command(const std::string& task, const std::vector<std::filesystem::path>& plugins) {
  const TaskView view = TaskView::load(find_task(task));
  const ClassFactory factory = ClassFactory::standard(plugins);
  bool written = false;
  for (const auto& observer : factory.create_all<Observer>()) {
    const std::filesystem::path file = observer->report(view);
    if (file.empty()) continue;
    fmt::print("{}\n", file.string());
    written = true;
  }
  if (!written) throw std::runtime_error("this vega was built without reports, which need plotly.min.js");
}

}  // namespace vega::app
