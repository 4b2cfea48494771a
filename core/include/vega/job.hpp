#pragma once

#include <functional>
#include <string_view>

#include "vega/trainer.hpp"

namespace vega {

struct JobContext {
  const ClassFactory& factory;
  Resources resources;
  /// Sends a message to the step while the job runs. That of any rank but the first is dropped.
  std::function<void(const Value&)> report;
};

/// Work that a step has done in a worker process. A worker keeps one object of each class for all its jobs.
class Job : public Component {
 public:
  static constexpr std::string_view kKind = "job";
  ~Job() override;

  virtual Value run(const Value& input, const JobContext& context) = 0;
};

/// Whether every other job would meet this too, as with a full disk. It ends the run, and is no trial's
/// failure.
bool is_fault_of_machine(const std::exception& error);

/// The main function of a worker process.
int run_worker(const std::vector<std::string>& arguments);

}  // namespace vega
