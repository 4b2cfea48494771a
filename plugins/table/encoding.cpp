#include "plugins/table/encoding.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "vega/log.hpp"
#include "vega/schema.hpp"

namespace vega::table {
namespace {

constexpr int kVersion = 1;

const std::vector<std::string> kKinds{"number", "boolean", "date", "category"};
const std::vector<std::string> kOrders{"day_first", "month_first"};
const std::vector<std::string> kParts{"value",    "missing",  "year_sin", "year_cos",
                                      "week_sin", "week_cos", "day_sin",  "day_cos"};

template <class Enum>
Enum named(const std::vector<std::string>& names, const Value& name) {
  const auto found = std::ranges::find(names, name.as_string());
  if (found == names.end())
    throw InputError(name.origin(), "'{}' is unknown{}", name, suggest(name.as_string(), names));
  return static_cast<Enum>(found - names.begin());
}

[[noreturn]] void refuse_word(const Frame& frame, std::size_t column, std::size_t word,
                              const std::string& cause) {
  constexpr std::size_t kShown = 60;
  const Column& own = frame.columns[column];
  const auto first = std::ranges::find_if(
      own.cells, [&](double cell) { return Column::is_word(cell) && Column::word_of(cell) == word; });
  frame.refuse(first - own.cells.begin(), column, fmt::format("'{:.{}}' {}", own.words[word], kShown, cause));
}

/// The order that the column's dates show, if any. Dates that it would change and that do not are an error.
std::optional<DateOrder> find_date_order(const Frame& frame, std::size_t column) {
  const Words& words = frame.columns[column].words;
  std::optional<std::size_t> unclear;
  for (std::size_t word = 0; word < words.size(); ++word) {
    const auto day_first = date(words[word], DateOrder::day_first);
    const auto month_first = date(words[word], DateOrder::month_first);
    if (day_first == month_first) continue;
    if (!day_first || !month_first) return day_first ? DateOrder::day_first : DateOrder::month_first;
    if (!unclear) unclear = word;
  }
  if (!unclear) return std::nullopt;
  refuse_word(frame, column, *unclear,
              "could begin with the day or the month; write dates as 2024-12-31, or set common.date_order");
}

std::string why_not(Kind kind, std::string_view word, NumberStyle style) {
  if (kind == Kind::number && (spelled_number(word, {'.', true}) || spelled_number(word, {',', true}))) {
    return fmt::format("is no clear number where the decimal mark is taken to be '{}'; set common.decimal",
                       style.decimal);
  }
  return fmt::format(
      "is not a {}; mend it, add it to common.missing, or list the column under common.categorical",
      kKinds[fmt::underlying(kind)]);
}

void resolve_categories(Column& column, const Vocabulary& known, std::span<const std::string> missing) {
  const auto code = [&](std::string_view word) { return static_cast<double>(known.code(word)); };
  column.spell_numbers();
  std::vector<double> codes(column.words.size());
  for (std::size_t word = 0; word < codes.size(); ++word) {
    const std::string& text = column.words[word];
    codes[word] =
        code(means_missing(text) || std::ranges::count(missing, text) > 0 ? std::string_view() : text);
  }
  column.replace_words(codes);
  std::ranges::replace_if(column.cells, [](double cell) { return std::isnan(cell); }, code(""));
}

Feature read_feature(const Value& saved) {
  Feature feature{.name = saved.required("name").as_string(),
                  .kind = named<Kind>(kKinds, saved.required("kind"))};
  if (saved.contains("date_order")) feature.date_order = named<DateOrder>(kOrders, saved["date_order"]);
  if (saved.contains("unit")) feature.unit = saved["unit"].as_string();
  for (const Value& category : saved["categories"].as_list()) feature.categories.add(category.as_string());
  for (const Value& part : saved["parts"].as_list()) {
    Slot& slot = feature.slots.emplace_back(named<Slot::Part>(kParts, part));
    if (slot.part != Slot::Part::value) continue;
    slot.center = saved.required("center").as_double();
    slot.spread = saved.required("spread").as_double();
    if (slot.spread <= 0) throw InputError(saved.origin(), "the column '{}' has no spread", feature.name);
  }
  return feature;
}

Value write_feature(const Feature& feature) {
  Value saved = Value::Map{{"name", feature.name}, {"kind", kKinds[fmt::underlying(feature.kind)]}};
  if (feature.date_order) saved.set("date_order", kOrders[fmt::underlying(*feature.date_order)]);
  if (!feature.unit.empty()) saved.set("unit", feature.unit);
  Value list = Value::List{};
  for (std::size_t i = 0; i < feature.categories.size(); ++i) list.push_back(feature.categories[i]);
  for (const Slot& slot : feature.slots) {
    list.push_back(kParts[fmt::underlying(slot.part)]);
    if (slot.part == Slot::Part::value) saved.set("center", slot.center).set("spread", slot.spread);
  }
  return saved.set(feature.kind == Kind::category ? "categories" : "parts", std::move(list));
}

}  // namespace

DateOrder date_order_named(const std::string& name) { return named<DateOrder>(kOrders, name); }

void Vocabulary::add(std::string_view category) {
  const std::size_t code = exact_.add(category) + 1;
  if (lower_.add(lower_case(category)) == codes_.size()) codes_.push_back(code);
}

std::size_t Vocabulary::code(std::string_view word) const {
  if (const std::size_t found = exact_.find(word); found < size()) return found + 1;
  const std::size_t alike = lower_.find(lower_case(word));
  return alike < codes_.size() ? codes_[alike] : 0;
}

float Slot::operator()(double cell) const {
  constexpr double kFurthest = 1e6;
  constexpr std::array kDaysInTurn{365.2425, 7.0, 1.0};
  if (std::isnan(cell)) return part == Part::missing ? 1 : 0;
  if (part == Part::missing) return 0;
  if (part == Part::value) {
    // Several times as fast as std::asinh, whose accuracy near zero is of no use here.
    const auto x = static_cast<float>(std::clamp((cell - center) / spread, -kFurthest, kFurthest));
    return std::copysign(2 * std::log(std::abs(x) + std::sqrt((x * x) + 1)), x);
  }
  const int wave = fmt::underlying(part) - fmt::underlying(Part::year_sin);
  const double turns = (part < Part::day_sin ? std::floor(cell) : cell) / kDaysInTurn[wave / 2];
  const auto angle = static_cast<float>(2 * std::numbers::pi * (turns - std::floor(turns)));
  return wave % 2 == 0 ? std::sin(angle) : std::cos(angle);
}

std::optional<DateOrder> resolve(Frame& frame, std::size_t column, const Feature& feature,
                                 std::span<const std::string> missing) {
  Column& own = frame.columns[column];
  if (feature.kind == Kind::category) {
    resolve_categories(own, feature.categories, missing);
    return std::nullopt;
  }
  for (const std::string& word : missing) {
    if (const auto number = plain_number(word, '.')) std::ranges::replace(own.cells, *number, kMissing);
  }
  std::optional<DateOrder> order = feature.date_order;
  if (feature.kind == Kind::date) {
    const auto number = std::ranges::find_if(own.cells, [](double cell) { return !std::isnan(cell); });
    if (number != own.cells.end()) {
      frame.refuse(number - own.cells.begin(), column,
                   fmt::format("'{}' {}", *number, why_not(Kind::date, {}, {})));
    }
    if (!order) order = find_date_order(frame, column);
  }

  std::vector<double> values(own.words.size(), kMissing);
  for (std::size_t word = 0; word < values.size(); ++word) {
    const std::string& text = own.words[word];
    if (means_no_number(text) || std::ranges::count(missing, text) > 0) continue;
    if (feature.kind == Kind::boolean) {
      // Like a category that training did not have.
      if (const auto truth = boolean(text))
        values[word] = *truth ? 1 : 0;
      else
        log::warn_once({.file = frame.path, .key = feature.name},
                       "what is neither yes nor no counts as missing");
      continue;
    }
    const auto value = feature.kind == Kind::date
                           ? date(text, order.value_or(DateOrder::day_first))
                           : spelled_number(without_unit(text, feature.unit), frame.style);
    if (!value)
      refuse_word(frame, column, word, why_not(feature.kind, without_unit(text, feature.unit), frame.style));
    values[word] = *value;
  }
  own.replace_words(values);
  return order;
}

Encoding::Encoding(const Value& saved) {
  if (saved.required("version").as_int() != kVersion) {
    throw InputError(saved.origin(), "the table's encoding has the format {}, and this vega reads {}",
                     saved["version"], kVersion);
  }
  for (const Value& column : saved.required("columns").as_list()) features.push_back(read_feature(column));
  if (inputs().empty()) throw InputError(saved.origin(), "the table's encoding has no columns");
  missing = Codec<std::vector<std::string>>::read(saved.required("missing"));
  header = saved.required("header").as_bool();
  decimal = saved.required("decimal").as_string();
}

Value Encoding::to_value() const {
  Value columns = Value::List{};
  for (const Feature& feature : features) columns.push_back(write_feature(feature));
  return Value::Map{{"version", kVersion},
                    {"header", header},
                    {"decimal", decimal},
                    {"missing", Value::list_of(missing)},
                    {"columns", std::move(columns)}};
}

std::vector<InputSpec> Encoding::inputs() const {
  std::vector<InputSpec> inputs{{"numbers", DType::f32, {0}}, {"categories", DType::i64, {0}}};
  for (const Feature& feature : features) {
    inputs[0].shape[0] += std::ssize(feature.slots);
    if (feature.kind != Kind::category) continue;
    inputs[1].shape[0] += 1;
    inputs[1].codes += static_cast<std::int64_t>(feature.categories.size()) + 1;
  }
  std::erase_if(inputs, [](const InputSpec& input) { return input.shape[0] == 0; });
  return inputs;
}

std::vector<std::string> Encoding::names() const {
  std::vector<std::string> names(features.size());
  std::ranges::transform(features, names.begin(), &Feature::name);
  return names;
}

std::vector<std::size_t> Encoding::positions_in(const Source& source) const {
  std::vector<std::size_t> positions;
  std::vector<bool> taken(source.names.size());
  for (const Feature& feature : features) {
    const std::size_t position = positions.emplace_back(source.position(feature.name));
    if (taken[position]) {
      throw InputError(fmt::format("{} has one column '{}', where the model needs two of nearly that name",
                                   source.path.string(), source.names[position]));
    }
    taken[position] = true;
  }
  return positions;
}

void Encoding::encode(const Frame& frame, std::int64_t row, const Sample& sample) const {
  std::size_t numbers = 0;
  for (std::size_t i = 0; i < features.size(); ++i) {
    for (const Slot& slot : features[i].slots) sample.input()[numbers++] = slot(frame.columns[i].cells[row]);
  }
  std::size_t categories = 0;
  std::int64_t first_code = 0;
  for (std::size_t i = 0; i < features.size(); ++i) {
    if (features[i].kind != Kind::category) continue;
    sample.input<std::int64_t>(numbers > 0 ? 1 : 0)[categories++] =
        first_code + static_cast<std::int64_t>(frame.columns[i].cells[row]);
    first_code += static_cast<std::int64_t>(features[i].categories.size()) + 1;
  }
}

}  // namespace vega::table
