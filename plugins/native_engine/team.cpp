#include "team.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

namespace vega::native {

struct Team::Threads {
  // Asking for more threads than there are cores only makes oneTBB print a warning.
  explicit Threads(Index count)
      : arena(std::min(static_cast<int>(count), tbb::info::default_concurrency())) {}
  tbb::task_arena arena;
};

Team::Team(Index size) : size_(std::max<Index>(size, 1)) {}
Team::~Team() = default;

void Team::run(Index workers, const std::function<void(Index)>& task) {
  const auto work = [&](Index worker) {
    const kernels::FlushDenormals flush;
    task(worker);
  };
  if (workers == 1) return work(0);
  if (!threads_) threads_ = std::make_unique<Threads>(size_);
  threads_->arena.execute([&] { tbb::parallel_for(Index{0}, workers, work, tbb::static_partitioner()); });
}

}  // namespace vega::native
