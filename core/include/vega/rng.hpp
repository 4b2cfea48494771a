#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>

namespace vega {

/// SplitMix64. Randomness is derived, not carried: `Rng(seed).derive("order").derive(epoch)` gives the same
/// stream after any pause. Unlike the standard distributions, these give the same numbers everywhere.
class Rng {
 public:
  explicit Rng(std::uint64_t seed) : state_(seed) {}

  /// An independent stream for a purpose or an index. This one does not move.
  [[nodiscard]] Rng derive(std::uint64_t index) const { return Rng(mix(mix(state_ + kStep) ^ mix(~index))); }
  [[nodiscard]] Rng derive(std::string_view purpose) const;

  std::uint64_t next() { return mix(state_ += kStep); }
  /// In [0, 1).
  double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }
  double uniform(double low, double high) { return low + ((high - low) * uniform()); }
  /// In [0, count).
  std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>((static_cast<__uint128_t>(next()) * count) >> 64U);
  }
  /// In [low, high], both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }
  bool chance(double probability) { return uniform() < probability; }
  double normal();

  template <class Range>
  void shuffle(Range& items) {
    for (std::int64_t i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15ULL;
  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace vega
