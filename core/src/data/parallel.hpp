#pragma once

#include <tbb/parallel_for.h>

#include <atomic>
#include <boost/scope/scope_exit.hpp>

namespace vega::data {

/// Restates an order between threads that oneTBB's library keeps, where ThreadSanitizer can see it.
class Baton {
 public:
  void pass() { passes_.fetch_add(1, std::memory_order_release); }
  void take() const { static_cast<void>(passes_.load(std::memory_order_acquire)); }

 private:
  std::atomic<unsigned> passes_ = 0;
};

/// Calls `body` with parts of `range`, on the threads of the present arena.
template <class Range, class Body>
void in_parallel(const Range& range, const Body& body) {
  Baton begun;
  Baton done;
  begun.pass();
  const boost::scope::scope_exit joined([&] { done.take(); });
  tbb::parallel_for(range, [&](const Range& part) {
    begun.take();
    const boost::scope::scope_exit ended([&] { done.pass(); });
    body(part);
  });
}

}  // namespace vega::data
