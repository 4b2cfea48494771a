#pragma once

// A file of rows, whatever its format.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugins/table/column.hpp"

namespace vega::table {

/// What is known of a text file before it is opened. What is empty is found out from the file.
struct Dialect {
  bool header = true;
  std::string separator;
  std::string decimal;
  /// The decimal mark to assume if the file does not show its own.
  std::string usual_decimal;
  /// Of some columns. They tell the header from a title above it.
  std::vector<std::string> expected_names;
};

/// Consecutive rows. Different blocks can be worked on side by side.
class Block {
 public:
  virtual ~Block() = default;

  /// Must come first. Returns the number of rows.
  virtual std::int64_t parse() = 0;
  [[nodiscard]] virtual Column column(std::size_t position) const = 0;
  /// The cells as they were written.
  [[nodiscard]] virtual std::vector<std::string> texts(std::size_t position) const = 0;
  /// Such as `line 12`.
  [[nodiscard]] virtual std::string place(std::int64_t row) const = 0;
};

class Source {
 public:
  virtual ~Source() = default;

  /// Null at the end.
  virtual std::unique_ptr<Block> next() = 0;

  /// The column of exactly this name, or else the one whose name differs only in case and spacing. If several
  /// fit equally, that is an InputError.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;
  /// As `find`, but it must be there.
  [[nodiscard]] std::size_t position(const std::string& name) const;

  std::filesystem::path path;
  /// Empty for a column without one.
  std::vector<std::string> names;
  NumberStyle style;
  /// A guess, for reserving memory.
  std::int64_t likely_rows = 0;

 private:
  mutable std::vector<std::string> folded_names_;
};

/// By the file's first bytes: Parquet, or text that may be gzipped.
std::unique_ptr<Source> open_source(const std::filesystem::path& path, const Dialect& dialect);
std::unique_ptr<Source> open_text(const std::filesystem::path& path, bool gzipped, const Dialect& dialect);
std::unique_ptr<Source> open_parquet(const std::filesystem::path& path);

}  // namespace vega::table
