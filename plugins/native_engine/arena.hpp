#pragma once

#include <cstddef>
#include <span>

#include "vega/kernels/simd.hpp"

namespace vega::native {

using kernels::Index;

/// Floats that are needed from moment `first` to moment `last`, both included.
struct Lease {
  Index size = 0;
  Index first = 0;
  Index last = 0;
  Index offset = 0;  ///< Set by `pack`.
};

/// Gives offsets such that leases overlap in time or in space but never in both. Returns the floats used.
Index pack(std::span<Lease* const> leases);

/// Zeroed memory, in huge pages where the system has them. Pages cost nothing until they are touched.
class Arena {
 public:
  explicit Arena(Index floats);
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  [[nodiscard]] float* data() const { return data_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] std::span<float> floats() const { return {data_, data_ + size_}; }

 private:
  Index size_;
  std::size_t mapped_bytes_;
  void* mapping_;
  float* data_ = nullptr;
};

}  // namespace vega::native
