#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "vega/value.hpp"

namespace vega::lookup {

/// A hyperparameter of a table.
struct Column {
  /// Numbers and ordinals lie in [0, 1]. A categorical value is its index.
  [[nodiscard]] double position(const Value& value) const;

  std::string name;
  std::string type;
  double low = 0;
  double high = 1;
  bool log = false;
  Value::List values;
};

/// A table's YAML file.
struct Description {
  static Description read(const std::filesystem::path& yaml);

  std::filesystem::path file;
  bool maximize = false;
  /// Zero for a table of final values.
  int epochs = 0;
  std::vector<Column> columns;
  std::vector<std::string> costs;
};

/// Published training results: a row for each configuration, with its learning curve and costs.
class Table {
 public:
  explicit Table(Description description);

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] std::size_t rows() const { return curves_.size() / length_; }

  /// The first of the nearest rows that are not `excluded`, which may be empty. A column that
  /// `hyperparameters` lacks plays no part, and a key that is no column is an InputError.
  [[nodiscard]] std::size_t nearest(const Value& hyperparameters, const std::vector<bool>& excluded) const;
  /// The best value of the first `epochs` epochs. NaN only if all of them are.
  [[nodiscard]] double value(std::size_t row, int epochs) const;
  [[nodiscard]] double cost(std::size_t row, std::size_t index) const;

 private:
  Description description_;
  std::size_t length_;
  /// Column by column.
  std::vector<std::vector<double>> positions_;
  std::vector<double> curves_;
  std::vector<double> costs_;
};

}  // namespace vega::lookup
