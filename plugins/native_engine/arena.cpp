#include "arena.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

namespace vega::native {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20U;
constexpr Index kCacheLine = 16;
// Keeps buffers whose sizes are powers of two from falling on the same cache sets.
constexpr Index kStagger = 5 * kCacheLine;

Index footprint(const Lease& lease) { return kernels::round_up(lease.size, kCacheLine) + kStagger; }

}  // namespace

// Largest first, each in the lowest gap that holds it.
Index pack(std::span<Lease* const> leases) {
  std::vector<Lease*> order(leases.begin(), leases.end());
  std::ranges::stable_sort(order, std::greater(), &Lease::size);
  std::vector<const Lease*> placed;  // By offset.
  Index total = 0;
  for (Lease* lease : order) {
    lease->offset = 0;
    if (lease->size == 0) continue;
    for (const Lease* other : placed) {
      if (kReuses && (other->last < lease->first || other->first > lease->last)) continue;
      if (other->offset >= lease->offset + footprint(*lease)) break;
      lease->offset = std::max(lease->offset, other->offset + footprint(*other));
    }
    placed.insert(std::ranges::upper_bound(placed, lease->offset, {}, &Lease::offset), lease);
    total = std::max(total, lease->offset + footprint(*lease));
  }
  return total;
}

Arena::Arena(Index floats) : size_(floats) {
  const std::size_t bytes = floats * sizeof(float);
  const bool huge = bytes > kHugePage / 2;
  mapped_bytes_ = bytes + (huge ? 2 * kHugePage : kStagger * sizeof(float));
  mapping_ = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping_ == MAP_FAILED) throw std::bad_alloc();
  void* start = mapping_;
  std::size_t space = mapped_bytes_;
  data_ = static_cast<float*>(std::align(huge ? kHugePage : 1, bytes, start, space));
#ifdef MADV_HUGEPAGE
  if (huge) madvise(start, space, MADV_HUGEPAGE);
#endif
  ASAN_POISON_MEMORY_REGION(data_ + size_, space - bytes);
}

Arena::~Arena() {
  ASAN_UNPOISON_MEMORY_REGION(mapping_, mapped_bytes_);
  munmap(mapping_, mapped_bytes_);
}

void Arena::restrict_to(std::span<const std::span<float>> parts) const {
  ASAN_POISON_MEMORY_REGION(data_, size_ * sizeof(float));
  for (const std::span<float> part : parts) ASAN_UNPOISON_MEMORY_REGION(part.data(), part.size_bytes());
}

}  // namespace vega::native
