#include "vega/observer.hpp"

namespace vega {

Observer::~Observer() = default;
void Observer::see(const Value& /*event*/, const TaskView& /*task*/) {}
void Observer::flush(const TaskView& /*task*/) {}
void Observer::assess(const StepContext& /*pipeline*/, StepRun& /*run*/, const TaskView& /*task*/) {}
std::filesystem::path Observer::report(const TaskView& /*task*/) { return {}; }

}  // namespace vega
