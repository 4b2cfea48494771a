#pragma once

// How a row becomes a model's inputs. This is data: it is fitted once, and saved with the model.

#include <span>

#include "plugins/table/frame.hpp"
#include "vega/dataset.hpp"

namespace vega::table {

enum class Kind : std::uint8_t { number, boolean, date, category };

/// One of the model's numbers, made from a cell.
struct Slot {
  enum class Part : std::uint8_t { value, missing, year_sin, year_cos, week_sin, week_cos, day_sin, day_cos };
  Part part = Part::value;
  /// A value enters as `2 asinh((value - center) / spread)`: about its standard score, but logarithmic far
  /// out.
  double center = 0;
  double spread = 1;

  [[nodiscard]] float operator()(double cell) const;
};

/// The categories with the codes from 1 on; the empty one is a missing cell. All others have the code 0.
class Vocabulary {
 public:
  void add(std::string_view category);
  /// Of the category itself, or else of the first that differs only in case.
  [[nodiscard]] std::size_t code(std::string_view word) const;
  [[nodiscard]] std::size_t size() const { return exact_.size(); }
  [[nodiscard]] const std::string& operator[](std::size_t position) const { return exact_[position]; }

 private:
  Words exact_;
  Words lower_;
  /// For each of `lower_`.
  std::vector<std::size_t> codes_;
};

struct Feature {
  std::string name;
  Kind kind = Kind::number;
  std::optional<DateOrder> date_order;
  /// What stands after each number, such as `kg`.
  std::string unit;
  std::vector<Slot> slots;
  Vocabulary categories;
};

/// Turns a column's words into what they mean for `feature`: numbers, days, or each cell into its code. A
/// word that is none of these, nor among `missing`, is an InputError. Returns the order of dates, if it is
/// known.
std::optional<DateOrder> resolve(Frame& frame, std::size_t column, const Feature& feature,
                                 std::span<const std::string> missing);

struct Encoding {
  Encoding() = default;
  /// From what `to_value` gave.
  explicit Encoding(const Value& saved);

  [[nodiscard]] Value to_value() const;
  [[nodiscard]] std::vector<InputSpec> inputs() const;
  [[nodiscard]] std::vector<std::string> names() const;
  /// Of the features' columns, all of which must be there.
  [[nodiscard]] std::vector<std::size_t> positions_in(const Source& source) const;
  /// The frame's first columns are the features', resolved.
  void encode(const Frame& frame, std::int64_t row, const Sample& sample) const;

  std::vector<Feature> features;
  /// Further words that stand for a missing value.
  std::vector<std::string> missing;
  bool header = true;
  /// Empty if the training file did not show it.
  std::string decimal;
};

DateOrder date_order_named(const std::string& name);

}  // namespace vega::table
