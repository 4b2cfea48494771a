#include "monitor/monitor.hpp"

#include <unistd.h>

#include <algorithm>

#include "monitor/journal_reading.hpp"
#include "vega/summary.hpp"
#include "workers/machine.hpp"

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

Monitor::Monitor(const ClassFactory& factory, const TaskFolder& task)
    : task_(task), view_{.root = task.root()}, observers_(make_observers(factory)) {}

void Monitor::begin(Journal& journal, const std::vector<PlannedStep>& steps, const Settings& settings) {
  view_.live = true;
  read_journal(task_.journal(), [this](const Value& event) { see(event); });
  view_.borrow_state(journal.state());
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

void Monitor::see(const Value& event) {
  if (!view_.live) return;
  view_.apply(event);
  tell_observers([&](Observer& observer) { observer.see(event, view_); });
}

void Monitor::tick() {
  if (!view_.live) return;
  const Clock::time_point now = Clock::now();
  progress_->update(view_);
  if (now < next_flush_) return;
  tell_observers([&](Observer& observer) { observer.flush(view_); });
  next_flush_ = seconds_after(Clock::now(), kFlushInterval);
}

void Monitor::assess(const StepContext& pipeline, StepRun& run) {
  tell_observers([&](Observer& observer) { observer.assess(pipeline, run, view_); });
}

void Monitor::conclude(Journal& journal, const std::exception_ptr& failure) {
  progress_.reset();
  Value end = end_event(failure);
  Value headline = headline_of(summarize(view_)).set("status", end["status"]).erase("progress");
  try {
    journal.append(end.set("headline", std::move(headline)));
  } catch (const std::runtime_error& error) {
    log::warn("{}", error.what());
  }
  view_.live = false;
  log::info("\n{}\n", describe_steps(summarize(view_)));
  tell_observers([&](Observer& observer) {
    observer.flush(view_);
    if (const fs::path file = observer.report(view_); !file.empty()) log::info("report: {}", file.string());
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
