#include "monitor/monitor.hpp"

#include <unistd.h>

#include <algorithm>

#include "vega/process.hpp"
#include "vega/summary.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

constexpr double kFlushInterval = 2;

template <class Number>
Value or_null(const std::optional<Number>& number) {
  return number ? Value(*number) : Value();
}

Value end_event(const std::exception_ptr& failure) {
  Value event = Value::Map{{"event", "run_end"}, {"status", "finished"}};
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const Interrupted&) {
    event.set("status", "stopped");
  } catch (const std::exception& error) {
    event.set("status", "failed").set("error", error.what());
  }
  return event;
}

}  // namespace

void Monitor::begin(Journal& journal, const std::vector<PlannedStep>& steps, const Settings& settings) {
  Value::List plan;
  for (const auto& [name, type, planned] : steps) {
    plan.emplace_back(Value::Map{{"name", name},
                                 {"type", type},
                                 {"trials", or_null(planned.trials)},
                                 {"epochs", or_null(planned.epochs)}});
  }
  journal.append(Value::Map{{"event", "run"},
                            {"vega", VEGA_VERSION},
                            {"host", host_name()},
                            {"pid", ::getpid()},
                            {"output", settings.task.output},
                            {"time_limit", or_null(settings.time_limit)},
                            {"plan", std::move(plan)}});
  progress_.emplace();
  next_flush_ = seconds_after(Clock::now(), kFlushInterval);
}

void Monitor::see(const Value& event, const TaskView& task) {
  tell_observers([&](Observer& observer) { observer.see(event, task); });
}

void Monitor::tick(const TaskView& task) {
  if (!progress_) return;
  const Clock::time_point now = Clock::now();
  progress_->update(task);
  if (now < next_flush_) return;
  tell_observers([&](Observer& observer) { observer.flush(task); });
  next_flush_ = seconds_after(Clock::now(), kFlushInterval);
}

void Monitor::assess(const StepContext& pipeline, StepRun& run) {
  tell_observers([&](Observer& observer) { observer.assess(pipeline, run, run.journal.view()); });
}

void Monitor::conclude(Journal& journal, const std::exception_ptr& failure) {
  progress_.reset();
  const TaskView& task = journal.view();
  Value end = end_event(failure);
  Value headline = headline_of(summarize(task)).set("status", end["status"]).erase("progress");
  try {
    journal.append(end.set("headline", std::move(headline)));
  } catch (const std::runtime_error& error) {
    log::warn("{}", error.what());
  }
  log::info("\n{}\n", describe_steps(summarize(task)));
  tell_observers([&](Observer& observer) {
    observer.flush(task);
    if (const fs::path file = observer.report(task); !file.empty()) log::info("report: {}", file.string());
  });
}

void Monitor::tell_observers(const std::function<void(Observer&)>& call) {
  for (const auto& observer : observers_) {
    if (std::ranges::count(failed_, observer.get()) > 0) continue;
    try {
      call(*observer);
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      log::warn("the run's reports will be incomplete: {}", error.what());
      failed_.push_back(observer.get());
    }
  }
}

}  // namespace vega
