#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/table/cells.hpp"

namespace vega::table {

/// Different texts, numbered in the order in which they came.
class Words {
 public:
  Words();
  Words(Words&&) noexcept;
  Words& operator=(Words&&) noexcept;
  ~Words();

  /// The number of `word`, which is added if it is new.
  std::size_t add(std::string_view word);
  /// The number of `word`, or `size()`.
  [[nodiscard]] std::size_t find(std::string_view word) const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] const std::string& operator[](std::size_t number) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// A column's cells before its kind is known. Each is a number, `kMissing`, or a NaN that names a word.
struct Column {
  std::vector<double> cells;
  Words words;

  static double word_cell(std::size_t word) { return std::bit_cast<double>(kMissingBits + 1 + word); }
  static bool is_word(double cell) {
    return std::isnan(cell) && std::bit_cast<std::uint64_t>(cell) != kMissingBits;
  }
  static std::size_t word_of(double cell) { return std::bit_cast<std::uint64_t>(cell) - kMissingBits - 1; }

  void add(std::string_view text, char decimal);
  void append(const Column& other);
  /// Numbers in their shortest form, so that `1.0` and `1` are one category.
  [[nodiscard]] std::string text(double cell) const;

  /// Replaces each word by its entry in `values`.
  void replace_words(const std::vector<double>& values);
  /// Makes a word of each number.
  void spell_numbers();

 private:
  static constexpr auto kMissingBits = std::bit_cast<std::uint64_t>(kMissing);
};

}  // namespace vega::table
