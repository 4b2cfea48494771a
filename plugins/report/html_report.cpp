#include <boost/algorithm/string/replace.hpp>

#include "plugins/report/page.hpp"
#include "plugins/report/report_data.hpp"
#include "vega/files.hpp"
#include "vega/observer.hpp"

namespace vega::report {
namespace {

/// JSON that cannot end the `script` element that holds it.
std::string embeddable(const Value& data) { return boost::replace_all_copy(to_json(data), "<", "\\u003c"); }

class HtmlReport final : public Observer {
 public:
  std::filesystem::path report(const TaskView& task) override {
    constexpr std::string_view kSlot = "@DATA@";
    const auto bytes = [](std::string_view text) { return std::as_bytes(std::span(text)); };
    const std::string_view whole = page();
    const std::size_t slot = whole.find(kSlot);
    const std::string data = embeddable(report_data(task));
    std::filesystem::path file = task.output() / "report.html";
    write_file(file, {bytes(whole.substr(0, slot)), bytes(data), bytes(whole.substr(slot + kSlot.size()))});
    return file;
  }
};

}  // namespace
}  // namespace vega::report

VEGA_PLUGIN(registry) {
  registry.add<vega::Observer, vega::report::HtmlReport>("HtmlReport", "Writes output/report.html.");
}
