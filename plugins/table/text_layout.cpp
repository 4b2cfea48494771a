// Finding a text file's separator, header and decimal mark.

#include "plugins/table/text_layout.hpp"

#include <arrow/csv/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "vega/error.hpp"

namespace vega::table {
namespace {

constexpr std::size_t kRecordsForSeparator = 60;
constexpr std::size_t kRecordsForNumbers = 1000;

struct Record {
  std::vector<std::string> cells;
  /// Where the next begins.
  std::size_t end = 0;

  [[nodiscard]] std::size_t filled() const {
    return cells.size() - std::ranges::count_if(cells, is_blank_or_rule);
  }
};
using Records = std::vector<Record>;

/// The first records that are not empty, each of any width.
Records split(std::string_view text, char separator, std::size_t most) {
  auto options = arrow::csv::ParseOptions::Defaults();
  options.delimiter = separator;
  Records records;
  for (std::size_t at = 0; records.size() < most;) {
    at = text.find_first_not_of("\r\n", at);
    if (at == std::string_view::npos) break;
    arrow::csv::BlockParser parser(options, -1, -1, 1);
    std::uint32_t size = 0;
    if (!parser.Parse(text.substr(at), &size).ok() || parser.num_rows() == 0) break;
    Record record{.end = at += size};
    std::ignore = parser.VisitLastRow([&](const std::uint8_t* data, std::uint32_t length, bool /*quoted*/) {
      record.cells.emplace_back(trim({reinterpret_cast<const char*>(data), length}));
      return arrow::Status::OK();
    });
    if (record.filled() > 0) records.push_back(std::move(record));
  }
  return records;
}

/// The most common width, and how many records have it. The wider wins a tie, since titles are narrow.
std::pair<std::size_t, std::size_t> usual_width(const Records& records) {
  std::map<std::size_t, std::size_t, std::greater<>> counts;
  for (const Record& record : records) ++counts[record.cells.size()];
  if (counts.empty()) return {};
  return *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
}

/// The first record that holds an expected name, or the end.
Records::const_iterator named_header(const Records& records, const Dialect& dialect) {
  std::set<std::string> expected;
  for (const std::string& name : dialect.expected_names) expected.insert(fold_name(name));
  expected.erase("");
  const std::size_t width = usual_width(records).first;
  return std::ranges::find_if(records, [&](const Record& record) {
    // A title may be the very name of a column.
    return (record.filled() > 1 || width == 1 || record.cells[0].empty()) &&
           std::ranges::any_of(record.cells,
                               [&](const auto& cell) { return expected.contains(fold_name(cell)); });
  });
}

char find_separator(std::string_view head, const Dialect& dialect) {
  if (!dialect.separator.empty()) return dialect.separator[0];
  char best = ',';
  std::pair<bool, std::size_t> best_score;
  // Commas come last, since they also stand in numbers and sentences.
  for (const char separator : {'\t', ';', '|', ','}) {
    const Records records = split(head, separator, kRecordsForSeparator);
    const auto [width, count] = usual_width(records);
    const std::pair score{named_header(records, dialect) != records.end(), width > 1 ? count : 0};
    if (score <= best_score) continue;
    best = separator;
    best_score = score;
  }
  return best;
}

Records::const_iterator find_header(const Records& records, const Dialect& dialect) {
  if (const auto named = named_header(records, dialect); named != records.end()) return named;
  const std::size_t width = usual_width(records).first;
  const auto full = std::ranges::find_if(records, [&](const Record& record) {
    return record.cells.size() == width && 2 * (record.filled() + (record.cells[0].empty() ? 1 : 0)) > width;
  });
  return full == records.end() ? records.begin() : full;
}

NumberStyle find_style(std::span<const Record> rows, char separator, const Dialect& dialect,
                       const std::filesystem::path& path) {
  if (!dialect.decimal.empty()) return {dialect.decimal[0], true};
  std::int64_t points = 0;
  std::int64_t commas = 0;
  const std::string* either = nullptr;
  for (const Record& row : rows) {
    for (const std::string& cell : row.cells) {
      const auto with_point = spelled_number(cell, {'.', true});
      const auto with_comma = spelled_number(cell, {',', true});
      points += with_point && !with_comma ? 1 : 0;
      commas += with_comma && !with_point ? 1 : 0;
      if (with_point && with_comma && with_point != with_comma && either == nullptr) either = &cell;
    }
  }
  if (points + commas > 0) return {commas > points ? ',' : '.', true};
  // Between commas, a point is no separator of thousands.
  const bool plain = separator == ',' && (either == nullptr || either->find(',') == std::string::npos);
  if (!plain && !dialect.usual_decimal.empty()) return {dialect.usual_decimal[0], true};
  if (separator != ';' || either == nullptr) return {};
  throw InputError(
      fmt::format("{}: it is unclear whether '{}' has a decimal mark or a separator of thousands; "
                  "set common.decimal to '.' or ','",
                  path.string(), *either));
}

}  // namespace

bool is_blank_or_rule(std::string_view cell) {
  constexpr std::size_t kShortestRule = 3;
  return cell.empty() ||
         (cell.size() >= kShortestRule && cell.find_first_not_of("-=") == std::string_view::npos);
}

TextLayout find_layout(std::string_view head, const Dialect& dialect, const std::filesystem::path& path) {
  TextLayout layout{.separator = find_separator(head, dialect)};
  Records records = split(head, layout.separator, kRecordsForSeparator);
  if (records.empty()) {
    throw InputError(fmt::format("{} {}", path.string(),
                                 head.find('"') == std::string_view::npos
                                     ? "is empty"
                                     : "has no rows, or a quote in its first line is never closed"));
  }
  if (dialect.header) {
    const auto header = find_header(records, dialect);
    layout.names = header->cells;
    layout.start = header->end;
  } else {
    for (std::size_t i = 1; i <= usual_width(records).first; ++i)
      layout.names.push_back(fmt::format("c{}", i));
  }
  records = split(head.substr(layout.start), layout.separator, kRecordsForNumbers);
  layout.style = find_style(records, layout.separator, dialect, path);
  layout.has_numbers = std::ranges::any_of(records, [&](const Record& record) {
    return std::ranges::any_of(
        record.cells, [&](const auto& cell) { return spelled_number(cell, layout.style).has_value(); });
  });
  return layout;
}

}  // namespace vega::table
