#pragma once

#include <cstddef>
#include <span>

#include "vega/kernels/simd.hpp"

namespace vega::native {

using kernels::Index;

/// Under AddressSanitizer no memory is reused, so that the gaps between buffers can be guarded.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kReuses = false;
#else
inline constexpr bool kReuses = true;
#endif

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

  /// Tells AddressSanitizer that nothing else may be touched.
  void restrict_to(std::span<const std::span<float>> parts) const;

 private:
  Index size_;
  std::size_t mapped_bytes_ = 0;
  void* mapping_ = nullptr;
  float* data_ = nullptr;
};

}  // namespace vega::native
