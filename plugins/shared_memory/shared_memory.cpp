// Ranks on one machine, which meet in shared memory and open no port.

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <cstring>
#include <system_error>
#include <thread>

#include "vega/collective.hpp"
#include "vega/plugin.hpp"

namespace vega {
namespace {

/// Long arrays pass in pieces, which stay in the cache and keep the segment small.
constexpr std::size_t kSlotBytes = std::size_t{256} << 10U;

/// Works across processes, and from all zeros, so that nobody has to set it up.
class alignas(64) Barrier {
 public:
  void arrive_and_wait(std::uint32_t ranks) {
    const std::uint32_t round = round_.load();
    if (arrived_.fetch_add(1) + 1 == ranks) {
      arrived_ = 0;
      ++round_;
      if (sleepers_ > 0) futex(FUTEX_WAKE, INT_MAX);
      return;
    }
    // The others are usually microseconds behind, and waking from sleep takes longer than that.
    const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (round_ == round && std::chrono::steady_clock::now() < patience) std::this_thread::yield();
    ++sleepers_;
    while (round_ == round) futex(FUTEX_WAIT, round);
    --sleepers_;
  }

 private:
  void futex(int operation, std::uint32_t value) { ::syscall(SYS_futex, &round_, operation, value, nullptr); }

  std::atomic<std::uint32_t> round_;
  std::atomic<std::uint32_t> arrived_;
  std::atomic<std::uint32_t> sleepers_;
};

/// The segment holds the barrier, a slot for each rank, and one for the result.
class SharedGroup final : public Collective {
 public:
  SharedGroup(const std::string& meeting, int rank, int ranks)
      : rank_(rank), ranks_(ranks), size_(sizeof(Barrier) + ((ranks + 1) * kSlotBytes)) {
    const std::string name = "/" + meeting;
    const int file = ::shm_open(name.c_str(), O_RDWR | O_CREAT, 0600);
    // Reserved now, since a full /dev/shm would otherwise be a crash on first use.
    int error = file < 0 ? errno : ::posix_fallocate(file, 0, static_cast<off_t>(size_));
    if (error == 0) memory_ = ::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory_ == MAP_FAILED) error = errno;
    ::close(file);
    if (error == 0) meet();
    ::shm_unlink(name.c_str());
    if (error != 0)
      throw std::system_error(error, std::generic_category(), "cannot share memory between the ranks");
  }
  SharedGroup(const SharedGroup&) = delete;
  SharedGroup& operator=(const SharedGroup&) = delete;
  ~SharedGroup() override { ::munmap(memory_, size_); }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return ranks_; }
  void sum(std::span<float> values) override { sum_in_pieces(values); }
  void sum(std::span<double> values) override { sum_in_pieces(values); }

  void broadcast(std::span<std::byte> bytes) override {
    for (std::size_t done = 0; done < bytes.size(); done += kSlotBytes) {
      const std::size_t count = std::min(kSlotBytes, bytes.size() - done);
      if (rank_ == 0) std::memcpy(slot<std::byte>(0), &bytes[done], count);
      meet();
      if (rank_ != 0) std::memcpy(&bytes[done], slot<std::byte>(0), count);
      meet();
    }
  }

 private:
  void meet() { static_cast<Barrier*>(memory_)->arrive_and_wait(ranks_); }

  template <class T>
  T* slot(int index) {
    return reinterpret_cast<T*>(static_cast<std::byte*>(memory_) + sizeof(Barrier) + (index * kSlotBytes));
  }

  /// Each rank adds up its share, always in the order of the ranks.
  template <class T>
  void sum_in_pieces(std::span<T> values) {
    constexpr std::size_t kPiece = kSlotBytes / sizeof(T);
    for (std::size_t done = 0; done < values.size(); done += kPiece) {
      const std::size_t count = std::min(kPiece, values.size() - done);
      std::copy_n(&values[done], count, slot<T>(rank_));
      meet();
      const std::size_t begin = count * rank_ / ranks_;
      const std::size_t end = count * (rank_ + 1) / ranks_;
      T* total = slot<T>(ranks_);
      std::copy(slot<T>(0) + begin, slot<T>(0) + end, total + begin);
      for (int other = 1; other < ranks_; ++other) {
        std::transform(total + begin, total + end, slot<T>(other) + begin, total + begin, std::plus());
      }
      meet();
      std::copy_n(total, count, &values[done]);
    }
  }

  int rank_;
  int ranks_;
  std::size_t size_;
  void* memory_ = nullptr;
};

class SharedMemory final : public Transport {
 public:
  [[nodiscard]] std::vector<std::string> launcher(const Placement& /*placement*/) const override {
    return {};
  }
  [[nodiscard]] std::unique_ptr<Collective> join(const std::string& meeting, int rank,
                                                 int ranks) const override {
    return std::make_unique<SharedGroup>(meeting, rank, ranks);
  }
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) {
  registry.add<vega::Transport, vega::SharedMemory>("SharedMemory", "Ranks on one machine; opens no port.",
                                                    {"local"});
}
