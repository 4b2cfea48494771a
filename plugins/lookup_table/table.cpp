#include "plugins/lookup_table/table.hpp"

#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <memory>
#include <ranges>

#include "vega/schema.hpp"
#include "vega/yaml.hpp"

namespace vega::lookup {
namespace {

constexpr std::size_t kMostBytes = std::size_t{1} << 30;

struct ColumnParams {
  Column column;
  Value listed;

  void describe(Schema& s) {
    s.field("name", column.name, "The column's heading.").required();
    s.field("type", column.type, "Its kind.").required().one_of({"float", "int", "ordinal", "categorical"});
    s.field("low", column.low, "The least number.");
    s.field("high", column.high, "The greatest number.");
    s.field("log", column.log, "Whether distances are between logarithms.");
    s.field("values", listed, "The choices.");
  }
};

struct DescriptionParams {
  std::string file;
  std::string direction;
  int epochs = 0;
  Value space;
  Value costs;
  Value for_readers;

  void describe(Schema& s) {
    s.field("file", file, "The CSV file, which may be gzipped.").required();
    s.field("direction", direction, "What is better.").required().one_of({"minimize", "maximize"});
    s.field("epochs", epochs, "The length of the curves, or 0.").at_least(0).at_most(100'000);
    s.field("space", space, "The hyperparameters.").required();
    s.field("costs", costs, "Further columns, by name.");
    s.rest(for_readers);
  }
};

Column read_column(const Value& entry) {
  Column column = read_params<ColumnParams>(entry, "a table's column").column;
  if (column.type == "ordinal" || column.type == "categorical") {
    column.values = entry.required("values").as_list();
  } else if (entry.required("low").as_double() > entry.required("high").as_double() ||
             (column.log && column.low <= 0)) {
    throw InputError(entry.origin(), "expected low <= high, and both above 0 on a log scale");
  }
  return column;
}

/// zlib passes through a file that is not gzipped.
std::string read_text(const std::filesystem::path& file) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzopen(file.c_str(), "rb"), gzclose);
  if (!stream) throw InputError(Origin{file}, "cannot open this file");
  std::string text;
  std::string block(std::size_t{1} << 16, '\0');
  for (int count = 0; (count = gzread(stream.get(), block.data(), block.size())) > 0;) {
    text.append(block, 0, count);
    if (text.size() > kMostBytes)
      throw InputError(Origin{file}, "a table may have at most {} bytes", kMostBytes);
  }
  int status = Z_OK;
  const char* cause = gzerror(stream.get(), &status);
  if (status != Z_OK) throw InputError(fmt::format("cannot read {}", cause));
  return text;
}

void split(std::string_view text, char separator, std::vector<std::string_view>& parts) {
  parts.clear();
  for (const auto range : std::views::split(text, separator)) {
    std::string_view& part = parts.emplace_back(range.begin(), range.end());
    if (part.ends_with('\r')) part.remove_suffix(1);
  }
}

std::optional<double> to_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

double require_number(std::string_view text) {
  if (const std::optional<double> number = to_number(text)) return *number;
  throw InputError(fmt::format("expected a number, got '{:.40}'", text));
}

/// The positions of the cells of one column. A choice is worked out once for each spelling.
class CellReader {
 public:
  explicit CellReader(const Column& column) : column_(&column) {}

  double position(std::string_view cell) {
    if (column_->values.empty()) return column_->position(require_number(cell));
    auto known = known_.find(cell);
    if (known == known_.end()) {
      const bool is_text = std::ranges::count(column_->values, Value(cell)) > 0;
      known =
          known_.emplace(cell, column_->position(is_text ? Value(cell) : parse_yaml(std::string(cell), "")))
              .first;
    }
    return known->second;
  }

 private:
  const Column* column_;
  std::map<std::string_view, double> known_;
};

/// Where the hyperparameters, the curve and the costs stand in the header, in that order.
std::vector<std::size_t> locate(const Description& description, const std::vector<std::string_view>& header) {
  std::vector<std::string> names(description.columns.size());
  std::ranges::transform(description.columns, names.begin(), &Column::name);
  if (description.epochs == 0) names.emplace_back("final");
  for (int epoch = 1; epoch <= description.epochs; ++epoch) names.push_back(fmt::format("epoch_{}", epoch));
  names.insert(names.end(), description.costs.begin(), description.costs.end());
  std::vector<std::size_t> places;
  for (const std::string& name : names) {
    places.push_back(std::ranges::find(header, name) - header.begin());
    if (places.back() == header.size()) throw InputError(fmt::format("there is no column '{}'", name));
  }
  return places;
}

}  // namespace

double Column::position(const Value& value) const {
  if (!values.empty()) {
    const auto index = static_cast<double>(std::ranges::find(values, value) - values.begin());
    const auto count = static_cast<double>(values.size());
    if (index == count)
      throw InputError(value.origin(), "the column '{}' has {}, not {}", name, Value(values), to_json(value));
    return type == "ordinal" && count > 1 ? index / (count - 1) : index;
  }
  const auto scale = [&](double number) { return log ? std::log(number) : number; };
  const double position =
      low == high ? 0 : (scale(value.as_double()) - scale(low)) / (scale(high) - scale(low));
  if (std::isfinite(position)) return position;
  throw InputError(value.origin(), "{} has no place on the scale of the column '{}'", value, name);
}

Description Description::read(const std::filesystem::path& yaml) {
  const Value section = read_yaml(yaml);
  const auto params = read_params<DescriptionParams>(section, "a table");
  Description description{yaml.parent_path() / params.file, params.direction == "maximize", params.epochs};
  if (!std::filesystem::is_regular_file(description.file)) {
    throw InputError(section["file"].origin(), "cannot find {}", description.file.string());
  }
  std::ranges::transform(params.space.as_list(), std::back_inserter(description.columns), read_column);
  description.costs = params.costs.keys();
  return description;
}

Table::Table(Description description)
    : description_(std::move(description)),
      length_(std::max(1, description_.epochs)),
      positions_(description_.columns.size()) {
  const std::string text = read_text(description_.file);
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::vector<std::string_view> lines;
  split(std::string_view(text).substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0), '\n',
        lines);
  std::vector<CellReader> readers(description_.columns.begin(), description_.columns.end());
  std::vector<std::string_view> cells;
  std::vector<std::size_t> places;
  std::size_t width = 0;

  const auto read_row = [&] {
    if (cells.size() != width)
      throw InputError(fmt::format("expected {} cells, got {}", width, cells.size()));
    auto place = places.begin();
    for (std::size_t i = 0; i < readers.size(); ++i)
      positions_[i].push_back(readers[i].position(cells[*place++]));
    double best = std::nan("");
    for (std::size_t epoch = 0; epoch < length_; ++epoch) {
      const double value = require_number(cells[*place++]);
      if (std::isfinite(value))
        best = description_.maximize ? std::fmax(best, value) : std::fmin(best, value);
      curves_.push_back(best);
    }
    while (place != places.end()) costs_.push_back(require_number(cells[*place++]));
  };
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (lines[line].empty()) continue;
    split(lines[line], ',', cells);
    try {
      if (places.empty()) {
        places = locate(description_, cells);
        width = cells.size();
      } else {
        read_row();
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", description_.file.string(), line + 1, error.what()));
    }
  }
  if (curves_.empty()) throw InputError(Origin{description_.file}, "the table has no rows");
}

std::size_t Table::nearest(const Value& hyperparameters, const std::vector<bool>& excluded) const {
  const std::vector<Column>& columns = description_.columns;
  std::vector<double> distances(rows());
  for (const auto& [key, value] : hyperparameters.as_map()) {
    const auto column = std::ranges::find(columns, key, &Column::name);
    if (column == columns.end()) {
      std::vector<std::string> names(columns.size());
      std::ranges::transform(columns, names.begin(), &Column::name);
      throw InputError(value.origin(), "the table has no column '{}'{}", key, suggest(key, names));
    }
    const double wanted = column->position(value);
    const double most = column->type == "categorical" ? 1 : HUGE_VAL;
    const std::vector<double>& positions = positions_[column - columns.begin()];
    for (std::size_t row = 0; row < distances.size(); ++row) {
      distances[row] += std::min((positions[row] - wanted) * (positions[row] - wanted), most);
    }
  }
  for (std::size_t row = 0; row < excluded.size(); ++row) {
    if (excluded[row]) distances[row] = HUGE_VAL;
  }
  return std::ranges::min_element(distances) - distances.begin();
}

double Table::value(std::size_t row, int epochs) const {
  return curves_[(row * length_) + std::min<std::size_t>(epochs, length_) - 1];
}

double Table::cost(std::size_t row, std::size_t index) const {
  return costs_[(row * description_.costs.size()) + index];
}

}  // namespace vega::lookup
