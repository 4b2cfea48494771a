#include "vega/observer.hpp"

namespace vega {

Observer::~Observer() = default;
void Observer::see(const Value& /*event*/, const TaskView& /*task*/) {}
void Observer::flush(const TaskView& /*task*/) {}
void Observer::assess(const StepContext& /*pipeline*/, StepRun& /*run*/, const TaskView& /*task*/) {}
std::filesystem::path Observer::report(const TaskView& /*task*/) { return {}; }

std::vector<std::unique_ptr<Observer>> make_observers(const ClassFactory& factory) {
  std::vector<std::unique_ptr<Observer>> observers;
  for (const ClassInfo* info : factory.classes()) {
    if (info->kind == Observer::kKind) observers.push_back(factory.create<Observer>({info->name, {}}));
  }
  return observers;
}

}  // namespace vega
