#include "plugins/table/target.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

#include "vega/error.hpp"

namespace vega::table {
namespace {

constexpr std::size_t kMostClasses = 10'000;
/// More different numbers than this are values, unless the config says otherwise.
constexpr std::size_t kMostNumberedClasses = 20;

bool look_like_classes(const std::vector<double>& values) {
  std::set<double> different;
  std::size_t present = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    ++present;
    different.insert(value);
    if (different.size() > kMostNumberedClasses) return false;
  }
  const bool whole = std::ranges::all_of(different, [](double value) { return value == std::floor(value); });
  return different.size() <= 2 || (whole && 3 * different.size() <= present);
}

Rows all_rows(const Frame& frame) {
  Rows rows(frame.rows);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace

Target::Target(const Frame& frame, std::size_t column, const std::string& task, bool verbatim,
               std::vector<std::string> missing)
    : title_(fmt::format("{}: the target '{}'", frame.path.string(), frame.names[column])),
      missing_(std::move(missing)),
      verbatim_(verbatim),
      kind_(verbatim ? Kind::category : infer_kind(frame, column, all_rows(frame), missing_).kind) {
  if (task == "regression") kind_ = Kind::number;
  if (task == "regression" ||
      (task.empty() && kind_ == Kind::number && !look_like_classes(numbers(frame, column)))) {
    task_ = Task::regression;
  }
}

std::vector<double> Target::numbers(const Frame& frame, std::size_t column) const {
  Frame copy{.path = frame.path, .style = frame.style, .names = {frame.names[column]}, .place = frame.place};
  copy.columns.emplace_back().append(frame.columns[column]);
  resolve(copy, 0, {.kind = Kind::number}, missing_);
  return std::move(copy.columns[0].cells);
}

std::vector<double> Target::read(const Frame& frame, std::size_t column) {
  if (task_ == Task::regression) return numbers(frame, column);
  const bool is_main_file = classes_.size() == 0;
  Column texts;
  texts.append(frame.columns[column]);
  // This finds stray words among numbered classes.
  const std::vector<double> checked = kind_ == Kind::number ? numbers(frame, column) : std::vector<double>();
  for (std::size_t row = 0; row < checked.size(); ++row) {
    if (std::isnan(checked[row])) texts.cells[row] = kMissing;
  }
  texts.spell_numbers();
  std::vector<double> classes(texts.words.size(), kMissing);
  for (std::size_t word = 0; word < classes.size(); ++word) {
    const std::string& text = texts.words[word];
    const bool absent = kind_ == Kind::number ? means_no_number(text) : means_missing(text) && !verbatim_;
    if (absent || std::ranges::count(missing_, text) > 0) continue;
    // `Yes` and `yes` are one class, under the spelling that came first.
    std::size_t found = 0;
    const std::optional<bool> truth = kind_ == Kind::boolean ? boolean(text) : std::nullopt;
    while (truth && found < classes_.size() && boolean(classes_[found]) != truth) ++found;
    classes[word] = static_cast<double>(truth && found < classes_.size() ? found : classes_.add(text));
  }
  const bool hardly_recur =
      is_main_file && classes_.size() > kMostNumberedClasses && 10 * classes_.size() > 9 * texts.cells.size();
  if (classes_.size() > kMostClasses || (hardly_recur && !verbatim_)) {
    throw InputError(
        fmt::format("{} has {} different values, too many to be classes", title_, classes_.size()));
  }
  if (!verbatim_) refuse_twins();
  texts.replace_words(classes);
  return std::move(texts.cells);
}

// Single letters may well be classes in both cases.
void Target::refuse_twins() const {
  std::map<std::string, std::string> seen;
  for (std::size_t i = 0; i < classes_.size(); ++i) {
    const auto [first, is_new] = seen.emplace(lower_case(classes_[i]), classes_[i]);
    if (is_new || classes_[i].size() == 1) continue;
    throw InputError(
        fmt::format("{} has both '{}' and '{}'; spell them alike or, if they are two classes, list the "
                    "column under common.categorical",
                    title_, first->second, classes_[i]));
  }
}

void Target::sort_classes(Signature& signature, std::span<std::vector<double>* const> values) const {
  std::vector<std::tuple<double, std::string, std::size_t>> classes;
  for (std::size_t i = 0; i < classes_.size(); ++i) {
    const std::string& label = classes_[i];
    const double truth = boolean(label).value_or(false) ? 1 : 0;
    classes.emplace_back(kind_ == Kind::boolean ? truth : spelled_number(label, {}).value_or(HUGE_VAL), label,
                         i);
  }
  std::ranges::sort(classes);
  std::vector<double> places(classes.size());
  for (const auto& [rank, label, number] : classes) {
    places[number] = static_cast<double>(signature.labels.size());
    signature.labels.push_back(label);
  }
  for (std::vector<double>* column : values) {
    for (double& value : *column) value = std::isnan(value) ? value : places[static_cast<std::size_t>(value)];
  }
}

std::vector<std::int64_t> Target::labels(std::vector<double> main, const Rows& rows) const {
  if (task_ == Task::regression) return {};
  Signature unused;
  sort_classes(unused, std::array{&main});
  std::vector<std::int64_t> labels(rows.size());
  std::ranges::transform(rows, labels.begin(), [&](std::int32_t row) { return std::llround(main[row]); });
  return labels;
}

void Target::finish(Signature& signature, std::span<std::vector<double>* const> values,
                    const Rows& scale_rows) const {
  const std::vector<double>& main = *values.front();
  if (std::ranges::all_of(scale_rows, [&](std::int32_t row) { return main[row] == main[scale_rows[0]]; })) {
    throw InputError(fmt::format("{} has the same value in all training rows", title_));
  }
  signature.task = task_;
  signature.outputs = task_ == Task::regression ? 1 : static_cast<std::int64_t>(classes_.size());
  if (task_ == Task::classification) return sort_classes(signature, values);

  const auto count = static_cast<double>(scale_rows.size());
  double mean = 0;
  double variance = 0;
  for (const std::int32_t row : scale_rows) mean += main[row] / count;
  for (const std::int32_t row : scale_rows) variance += (main[row] - mean) * (main[row] - mean) / count;
  if (!std::isnormal(variance))
    throw InputError(fmt::format("{} has values too large or small to scale", title_));
  signature.target_shift = mean;
  signature.target_scale = std::sqrt(variance);
  for (std::vector<double>* column : values) {
    for (double& value : *column) value = (value - mean) / signature.target_scale;
  }
}

}  // namespace vega::table
