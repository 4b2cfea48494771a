#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace vega {

/// Calls a function every so many seconds, on a thread of its own, for as long as it lives.
class Repeater {
 public:
  Repeater(double seconds, std::function<void()> action)
      : thread_([seconds, action = std::move(action)](const std::stop_token& stop) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any alarm;
          const std::chrono::duration<double> interval(seconds);
          while (!alarm.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) action();
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace vega
