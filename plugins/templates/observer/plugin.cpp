#include "vega/csv.hpp"
#include "vega/files.hpp"
#include "vega/observer.hpp"

namespace {

/// Keeps every trial's learning curves in one table, for pandas or a spreadsheet.
class Curves final : public vega::Observer {
 public:
  void see(const vega::Value& event, const vega::TaskView& /*task*/) override {
    if (event["event"] == vega::Value("epoch")) stale_ = true;
  }

  void flush(const vega::TaskView& task) override {
    if (std::exchange(stale_, false)) report(task);
  }

  std::filesystem::path report(const vega::TaskView& task) override {
    std::string text = "step,trial,epoch,score,value\n";
    for (const vega::Value& planned : task.plan()) {
      const std::string& step = planned["name"].as_string();
      for (const auto& [id, trial] : task.step(step).trials) {
        for (const vega::EpochRecord& epoch : trial.epochs) {
          for (const auto& [name, value] : epoch.metrics)
            text += fmt::format("{},{},{},{},{}\n", vega::csv_cell(step), id, epoch.epoch,
                                vega::csv_cell(name), value);
        }
      }
    }
    std::filesystem::path file = task.output() / "curves.csv";
    vega::write_file(file, text);
    return file;
  }

 private:
  bool stale_ = false;
};

}  // namespace

VEGA_PLUGIN(registry) { registry.add<vega::Observer, Curves>("MyClass", "Writes output/curves.csv."); }
