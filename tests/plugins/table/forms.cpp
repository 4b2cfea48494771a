#include "tests/plugins/table/forms.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "vega/rng.hpp"

namespace vega::test {
namespace {

using Row = std::vector<std::string>;

/// With `change` applied to the cells of one column below the header.
Cells respelled(Cells cells, std::size_t column,
                const std::function<std::string(const std::string&)>& change) {
  for (std::size_t row = 1; row < cells.size(); ++row) cells[row][column] = change(cells[row][column]);
  return cells;
}

Cells surrounded(Cells cells, const std::string& mark) {
  for (Row& row : cells) {
    for (std::string& cell : row) cell = fmt::format("{0}{1}{0}", mark, cell);
  }
  return cells;
}

Cells with_decimal_commas(Cells cells) {
  for (Row& row : cells) {
    for (std::string& cell : row) std::ranges::replace(cell, '.', ',');
  }
  return cells;
}

Cells with_index(Cells cells, const std::string& name) {
  for (std::size_t row = 0; row < cells.size(); ++row) {
    cells[row].insert(cells[row].begin(), row == 0 ? name : std::to_string(row - 1));
  }
  return cells;
}

/// `pattern` gets the year, the month and the day.
Cells with_dates(const Cells& cells, const char* pattern) {
  return respelled(cells, 4, [&](const std::string& date) {
    return fmt::format(fmt::runtime(pattern), date.substr(0, 4), date.substr(5, 2), date.substr(8));
  });
}

Cells with_cell(Cells cells, std::size_t row, std::size_t column, const std::string& text) {
  cells[row][column] = text;
  return cells;
}

}  // namespace

Cells customers(int rows, int seed) {
  const Row cities{"Oslo", "Zürich", "New York", "Lima"};
  Rng rng(seed);
  Cells cells{{"height", "age", "city", "member", "joined", "spend", "plan"}};
  for (int i = 0; i < rows; ++i) {
    const double height = rng.normal();
    const std::int64_t age = rng.between(18, 80);
    const std::int64_t city = rng.below(4);
    const bool member = rng.chance(0.5);
    const double score = height + (city % 2 == 0 ? 1.5 : -1.5) + (member ? 0.5 : -0.5) + (0.1 * rng.normal());
    cells.push_back(
        {fmt::format("{:.2f}", 170 + (10 * height)), rng.chance(0.1) ? "" : std::to_string(age), cities[city],
         member ? "True" : "False",
         fmt::format("{}-{:02}-{:02}", rng.between(2020, 2024), rng.between(1, 12), rng.between(1, 28)),
         fmt::format("{:.1f}", 5000 + (400 * score)), score > 0 ? "gold" : "basic"});
  }
  return cells;
}

Cells with_column(Cells cells, const std::string& name, std::string (*cell)(const Row& row, int index)) {
  for (int row = 0; row < std::ssize(cells); ++row)
    cells[row].push_back(row == 0 ? name : cell(cells[row], row - 1));
  return cells;
}

std::string csv(const Cells& cells, const std::string& separator, const std::string& line_end) {
  std::string text;
  for (const Row& row : cells) text += fmt::format("{}{}", fmt::join(row, separator), line_end);
  return text;
}

std::map<std::string, std::string> messy_forms(const Cells& cells) {
  const std::string clean = csv(cells);
  Cells renamed = cells;
  renamed[0] = {" Height", "AGE ", "City", " member ", "Joined", "SPEND", " Plan "};
  Cells spaced = cells;
  spaced.insert(spaced.begin() + 9, {Row(7), Row(), Row{"  "}, Row(3)});
  spaced.insert(spaced.begin() + 1, Row(7));
  Cells ruled = cells;
  ruled.insert(ruled.begin() + 9, {Row(7, "-"), Row{"=========="}});
  ruled.insert(ruled.begin() + 1, Row(7, "------"));
  return {
      {"rows of dashes", csv(ruled)},
      {"semicolons", csv(cells, ";")},
      {"tabs", csv(cells, "\t")},
      {"bars", csv(cells, "|")},
      {"decimal commas", csv(with_decimal_commas(cells), ";")},
      {"quoted decimal commas", csv(surrounded(with_decimal_commas(cells), "\""))},
      {"byte-order mark", "\ufeff" + clean},
      {"CRLF", csv(cells, ",", "\r\n")},
      {"CR", csv(cells, ",", "\r")},
      {"no last line end", clean.substr(0, clean.size() - 1)},
      {"everything quoted", csv(surrounded(cells, "\""))},
      {"padded cells", csv(surrounded(cells, " "))},
      {"title", "Customers; by plan, 2024\n\n" + clean},
      {"title in cells", "Plan,,,,,,\n,,,,,,\n" + clean},
      {"empty rows", "\n" + csv(spaced) + ",,,,,,\n\n"},
      {"separator at each line's end", csv(cells, ",", ",\n")},
      {"case and spaces in names", csv(renamed)},
      {"unnamed index", csv(with_index(cells, ""))},
      {"index that pandas has read again", csv(with_index(cells, "Unnamed: 0"))},
      {"words for gaps",
       csv(respelled(cells, 1, [](const std::string& age) { return age.empty() ? "N/A" : age + ".0"; }))},
      {"yes and no",
       csv(respelled(cells, 3, [](const std::string& truth) { return truth == "True" ? "YES" : "no"; }))},
      {"currency", csv(respelled(cells, 0, [](const std::string& height) { return "$" + height; }))},
      {"units", csv(respelled(cells, 0, [](const std::string& height) { return height + " cm"; }))},
      {"day first", csv(with_dates(cells, "{2}/{1}/{0}"))},
      {"month first", csv(with_dates(cells, "{1}/{2}/{0} 12:00 AM"))},
  };
}

std::vector<Unreadable> unreadable_files() {
  const Cells cells = customers(60);
  Cells short_row = cells;
  short_row[7].pop_back();
  const auto all = [&](std::size_t column, const std::string& text) {
    return respelled(cells, column, [&](const std::string& /*old*/) { return text; });
  };
  return {
      {"", {"is empty"}},
      {csv({cells[0]}), {"has no rows"}},
      {"Title\n\n" + csv(short_row), {"line 10", "has 6 cells", "column 7 is missing"}},
      {csv(with_cell(cells, 5, 2, "Lima, Peru")), {"line 6", "has 8 cells"}},
      {csv(with_cell(with_cell(cells, 3, 2, "\"New\nYork\""), 20, 0, "tall")),
       {"line 22, column 'height'", "'tall' is not a number"}},
      {csv(with_cell(cells, 11, 1, "inf")), {"line 12, column 'age'", "'inf' is not a number"}},
      {csv(with_cell(cells, 2, 4, "2023-02-30")), {"line 3, column 'joined'", "is not a date"}},
      {csv(with_cell(cells, 30, 6, "\"gold")), {"line 31", "never closed"}},
      {csv(with_cell(cells, 4, 2, "Z\xfcrich")), {"line 5", "not UTF-8"}},
      {csv(with_cell(cells, 0, 6, "plans")), {"no column named 'plan'", "did you mean 'plans'"}},
      {csv(with_cell(cells, 0, 1, "height")), {"columns 1 and 2 are both named 'height'"}},
      {csv(all(4, "01/02/2024")), {"line 2, column 'joined'", "common.date_order"}},
      {csv(with_cell(cells, 8, 0, "5 ft")), {"line 9, column 'height'", "'5 ft' is not a number"}},
      {csv(with_cell(cells, 8, 6, "GOLD")), {"'plan' has both", "'GOLD'"}},
      {csv(all(6, "gold")), {"'plan' has the same value in all training rows"}},
      {"size;plan\n1.250;a\n2.500;b\n", {"'1.250'", "common.decimal"}},
      {"size,plan\n\"1,250\",a\n\"2,500\",b\n", {"line 2, column 'size'", "common.decimal"}},
      {"same,plan\n1,a\n1,b\n", {"no column to learn from", "never varies"}},
      {"\x1f\x8b\x08 is no gzip stream", {"cannot read"}},
      {"PAR1 is no Parquet file", {"cannot read"}},
  };
}

}  // namespace vega::test
