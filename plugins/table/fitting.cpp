#include "plugins/table/fitting.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "vega/rng.hpp"

namespace vega::table {
namespace {

/// A column with no more different numbers than this may be one of categories.
constexpr std::size_t kFewNumbers = 20;

/// All of `rows` in a fixed random order, or `most` drawn from them.
Rows sample_of(const Rows& rows, std::size_t most) {
  Rng rng(0);
  Rows sample(std::min(most, rows.size()));
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = rows[rows.size() > most ? i * rows.size() / most : i];
  rng.shuffle(sample);
  return sample;
}

std::vector<std::int64_t> count_words(const Column& column, const Rows& rows) {
  std::vector<std::int64_t> counts(column.words.size());
  for (const std::int32_t row : rows) {
    if (Column::is_word(column.cells[row])) ++counts[Column::word_of(column.cells[row])];
  }
  return counts;
}

/// Some of a column's cells, and how many different texts they have.
struct Tally {
  std::int64_t cells = 0;
  std::int64_t texts = 0;

  void add(std::int64_t count) {
    cells += count;
    ++texts;
  }
};

Tally count_numbers(const Column& column, const Rows& rows) {
  Tally numbers;
  std::set<double> seen;
  for (const std::int32_t row : rows) {
    if (std::isnan(column.cells[row])) continue;
    ++numbers.cells;
    if (seen.size() <= kFewNumbers) seen.insert(column.cells[row]);
  }
  numbers.texts = std::ssize(seen);
  return numbers;
}

/// Whether the other cells are too many or too regular to be slips, as in `0, 1, 2, 3+` or among ticket
/// codes.
bool belong(const Tally& others, const Tally& usual) {
  const double share = static_cast<double>(others.cells) / static_cast<double>(others.cells + usual.cells);
  const bool recur = others.cells >= 3 * others.texts && share >= 0.05;
  return (recur && std::cmp_less_equal(usual.texts, kFewNumbers)) || (share >= 0.2 && others.texts >= 5);
}

bool could_be_a_number(std::string_view text) {
  return spelled_number(text, {'.', true}) || spelled_number(text, {',', true});
}

bool is_named_like_an_index(const std::string& name) {
  const std::string folded = fold_name(name);
  for (const char* whole :
       {"id", "idx", "index", "row", "rowid", "rownames", "rownumber", "no", "key", "#"}) {
    if (folded == whole) return true;
  }
  if (!folded.ends_with("id") || name.size() < 3) return false;
  // `user_id` and `UserId`, but not `lipid`.
  const auto before = static_cast<unsigned char>(name[name.size() - 3]);
  return std::isalnum(before) == 0 || (std::isupper(before) == 0 && name[name.size() - 2] == 'I');
}

/// Whole numbers that never repeat, and that either count the rows or have a name that says so.
bool identifies_rows(const std::string& name, const Column& column, const Rows& rows) {
  constexpr std::size_t kLeastRows = 8;
  const auto is_whole = [&](std::int32_t row) { return column.cells[row] == std::floor(column.cells[row]); };
  if (rows.size() < kLeastRows || !std::ranges::all_of(rows, is_whole)) return false;
  const auto cell = [&](std::int32_t row) { return column.cells[row]; };
  const auto [low, high] = std::ranges::minmax(rows, {}, cell);
  const double range = cell(high) - cell(low) + 1;
  const bool years = cell(low) >= 1500 && cell(high) <= 2200;
  const bool counts = range <= static_cast<double>(column.cells.size()) && !years;
  if (range < static_cast<double>(rows.size()) || !(counts || is_named_like_an_index(name))) return false;
  std::vector<double> values(rows.size());
  std::ranges::transform(rows, values.begin(), cell);
  if (!std::ranges::is_sorted(values)) std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

/// `values` are not all equal.
Slot fit_scale(std::vector<double> values) {
  // Twice the standard deviation of a normal distribution, in its interquartile ranges.
  constexpr double kSpreadInRanges = 1.4826;
  const auto quantile = [&](double share) {
    const auto nth = values.begin() + std::llround(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, nth);
    return *nth;
  };
  const double center = quantile(0.5);
  const double range = quantile(0.75) - quantile(0.25);
  const std::size_t count = values.size();
  std::erase(values, center);
  // Where most cells have one value, the others set the scale.
  const bool lumped = 2 * values.size() <= count || range == 0;
  for (double& value : values) value = std::abs(value - center);
  const double spread = lumped ? quantile(0.5) : kSpreadInRanges * range;
  return {.center = center, .spread = std::min(spread, std::numeric_limits<double>::max())};
}

void add_waves(Feature& feature, const std::vector<double>& days) {
  using enum Slot::Part;
  for (const Slot::Part part : {year_sin, year_cos, week_sin, week_cos, day_sin, day_cos}) {
    const Slot slot{part};
    if (std::ranges::any_of(days, [&](double day) { return std::abs(slot(day) - slot(days[0])) > 1e-3F; })) {
      feature.slots.push_back(slot);
    }
  }
}

std::string fit_numbers(Feature& feature, const Column& column, const Rows& rows, const Rows& scale_rows) {
  constexpr std::size_t kMostForScale = 20'000;
  if (feature.kind == Kind::number && identifies_rows(feature.name, column, rows))
    return "it numbers the rows";
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  bool gaps = false;
  for (const std::int32_t row : rows) {
    // A missing cell loses both comparisons.
    low = std::min(low, column.cells[row]);
    high = std::max(high, column.cells[row]);
    gaps |= std::isnan(column.cells[row]);
  }
  if (low > high) return "it is empty";
  if (low < high) {
    std::vector<double> values;
    for (const std::int32_t row : sample_of(scale_rows, kMostForScale)) {
      if (!std::isnan(column.cells[row])) values.push_back(column.cells[row]);
    }
    // The sample may have missed all that differs.
    if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end())
      values.insert(values.end(), {low, high});
    feature.slots.push_back(fit_scale(values));
    if (feature.kind == Kind::date) add_waves(feature, values);
  }
  if (gaps) feature.slots.push_back({Slot::Part::missing});
  return feature.slots.empty() ? "it never varies" : "";
}

std::string fit_categories(Feature& feature, Column& column, const Rows& rows, const FitOptions& options) {
  column.spell_numbers();
  const std::vector<std::int64_t> counts = count_words(column, rows);
  Tally present;
  std::vector<std::pair<std::int64_t, std::string_view>> common;
  for (std::size_t word = 0; word < counts.size(); ++word) {
    const std::string& text = column.words[word];
    if (counts[word] == 0 || means_missing(text) || std::ranges::count(options.missing, text) > 0) continue;
    present.add(counts[word]);
    if (counts[word] >= options.min_count) common.emplace_back(-counts[word], text);
  }
  const std::int64_t gaps = std::ssize(rows) - present.cells;
  if (present.cells == 0) return "it is empty";
  if (present.texts == 1 && gaps == 0) return "it never varies";
  if (common.empty() || 10 * present.texts > 9 * std::ssize(rows)) return "hardly any of its values recur";
  if (gaps >= options.min_count) common.emplace_back(-gaps, "");
  std::ranges::sort(common);
  common.resize(std::min<std::size_t>(common.size(), options.max_categories));
  for (const auto& [count, text] : common) feature.categories.add(text);
  return "";
}

}  // namespace

Verdict infer_kind(const Frame& frame, std::size_t column, const Rows& rows,
                   std::span<const std::string> missing) {
  const Column& own = frame.columns[column];
  if (own.words.size() == 0) return {Kind::number};
  Tally numbers = count_numbers(own, rows);
  Tally all = numbers;
  Tally booleans;
  Tally dates;
  Tally measures;
  std::string_view unit;
  const std::vector<std::int64_t> counts = count_words(own, rows);
  for (std::size_t word = 0; word < counts.size(); ++word) {
    const std::string& text = own.words[word];
    if (counts[word] == 0 || means_no_number(text) || std::ranges::count(missing, text) > 0) continue;
    all.add(counts[word]);
    if (boolean(text)) {
      booleans.add(counts[word]);
    } else if (date(text, DateOrder::day_first) || date(text, DateOrder::month_first)) {
      dates.add(counts[word]);
    } else if (could_be_a_number(text)) {
      numbers.add(counts[word]);
    } else if (could_be_a_number(without_unit(text, unit.empty() ? unit_of(text) : unit))) {
      unit = unit.empty() ? unit_of(text) : unit;
      measures.add(counts[word]);
    }
  }
  if (all.cells > 0 && booleans.cells == all.cells) return {Kind::boolean};
  if (measures.texts > 2 && measures.cells == all.cells)
    return {.kind = Kind::number, .unit = std::string(unit)};
  for (const auto& [kind, usual] : {std::pair{Kind::number, numbers}, {Kind::date, dates}}) {
    const Tally others{all.cells - usual.cells, all.texts - usual.texts};
    // A word or two among many different numbers stand for missing values, however often they come.
    const bool varied = std::cmp_greater(usual.texts, kFewNumbers) && others.texts <= 2;
    if (usual.cells <= others.cells && !varied) continue;
    return others.cells > 0 && belong(others, usual) ? Verdict{.mixed = true} : Verdict{kind};
  }
  return {};
}

std::string fit_feature(Feature& feature, Frame& frame, std::size_t column, const Rows& rows,
                        const FitOptions& options) {
  if (feature.kind == Kind::date) feature.date_order = options.date_order;
  if (feature.kind == Kind::category) {
    std::string fault = fit_categories(feature, frame.columns[column], rows, options);
    if (!fault.empty()) return fault;
  }
  feature.date_order = resolve(frame, column, feature, options.missing);
  return feature.kind == Kind::category
             ? ""
             : fit_numbers(feature, frame.columns[column], rows, options.scale_rows);
}

// Sorted by such a column, each row has nearly the target of the one before.
bool gives_away(const std::vector<double>& cells, const std::vector<double>& targets, Task task,
                const Rows& rows) {
  constexpr std::size_t kMostRows = 4000;
  constexpr double kShareLeft = 0.005;
  constexpr double kLeastEvidence = 8;
  const Rows sample = sample_of(rows, kMostRows);
  std::vector<double> sorted(sample.size());
  std::ranges::transform(sample, sorted.begin(), [&](std::int32_t row) { return targets[row]; });
  std::ranges::sort(sorted);
  // Ranks, so that a few extreme values do not decide.
  std::vector<std::pair<double, double>> pairs;
  for (const std::int32_t row : sample) {
    pairs.emplace_back(std::isnan(cells[row]) ? -HUGE_VAL : cells[row],
                       std::ranges::lower_bound(sorted, targets[row]) - sorted.begin());
  }
  const auto roughness = [&] {
    double sum = 0;
    for (std::size_t i = 1; i < pairs.size(); ++i) {
      const double step = pairs[i].second - pairs[i - 1].second;
      sum += task == Task::regression ? step * step : static_cast<double>(step != 0);
    }
    return sum;
  };
  const double at_random = roughness();
  std::ranges::stable_sort(pairs, {}, [](const auto& pair) { return pair.first; });
  const double by_column = roughness();
  std::ranges::sort(pairs, {}, [](const auto& pair) { return pair.second; });
  const double least = roughness();
  return at_random > kLeastEvidence * least && by_column - least <= kShareLeft * at_random;
}

}  // namespace vega::table
