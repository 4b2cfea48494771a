#include <algorithm>
#include <cctype>
#include <numeric>

#include "search/choices.hpp"
#include "search/reading.hpp"
#include "vega/parameter.hpp"
#include "vega/schema.hpp"

namespace vega {
namespace {

using Kind = Parameter::Kind;

constexpr std::int64_t kMostBits = 65'536;
constexpr double kLargestWhole = 1e15;
constexpr double kLargestReal = 1e300;

struct Entry {
  std::string key;
  Value type;
  Value range;
  std::optional<int> slice;
  std::string generator;
  Value sample_num;

  void describe(Schema& s) {
    s.field("key", key, "The setting to search.").required();
    s.field("type", type,
            "INT, INT_EXP, FLOAT, FLOAT_EXP, CATEGORY, BOOL, BINARY_CODE, HALF or ADJACENCY_LIST.")
        .required();
    s.field("range", range, "The ends, choices or length.");
    s.field("slice", slice, "Points on a grid.").at_least(1).at_most(100'000);
    s.field("generator", generator, "Makes choices from the range.").one_of({"AdjacencyList", "BinaryList"});
    s.field("sample_num", sample_num, "Choose this many, in order.");
  }
};

void read_interval(Parameter& parameter, const Value& range) {
  const Value::List& ends = range.as_list();
  if (ends.size() > 2) throw InputError(range.origin(), "expected [low, high], got {} values", ends.size());
  const bool whole = parameter.kind == Kind::integer;
  const auto read_end = [&](const Value& end) {
    const double number = whole ? static_cast<double>(end.as_int()) : end.as_double();
    const double largest = whole ? kLargestWhole : kLargestReal;
    if (std::abs(number) <= largest) return number;
    throw InputError(end.origin(), "must lie between {:g} and {:g}", -largest, largest);
  };
  parameter.low = ends.size() == 2 ? read_end(ends.front()) : 0;
  parameter.high = read_end(ends.back());
  parameter.ordered = true;
  if (parameter.low > parameter.high) {
    throw InputError(range.origin(), "the low end {} is above the high end {}", parameter.low,
                     parameter.high);
  }
  if (parameter.log && parameter.low <= 0) {
    throw InputError(range.origin(), "a logarithmic range must start above 0, not at {}", parameter.low);
  }
}

/// Five decimals, as in Vega, but never fewer than three significant digits.
double round_slice(double number) {
  constexpr double kLeastScale = 1e5;
  const double scale = std::max(kLeastScale, std::pow(10, 2 - std::floor(std::log10(std::abs(number)))));
  const double rounded = std::round(number * scale) / scale;
  return std::isfinite(rounded) ? rounded : number;
}

void make_slices(Parameter& parameter, int count) {
  const double low = parameter.low;
  const double high = parameter.high;
  parameter.slices = {low + 0.0};
  for (int i = 1; i < count; ++i) {
    const double part = static_cast<double>(i) / (count - 1);
    double number = parameter.log ? low * std::pow(high / low, part) : std::lerp(low, high, part);
    number = parameter.kind == Kind::integer ? std::nearbyint(number) : round_slice(number);
    number = i == count - 1 ? high : std::min(number, high);
    if (number > parameter.slices.back()) parameter.slices.push_back(number + 0.0);
  }
}

void set_choices(Parameter& parameter, const Value::List& listed) {
  parameter.kind = Kind::choice;
  Value::List& choices = parameter.choices;
  for (const Value& choice : listed) {
    if (choice.is_number() && !std::isfinite(choice.as_double())) {
      throw InputError(choice.origin(), "a number must be finite");
    }
    if (parameter.index_of.emplace(identity_of(choice), choices.size()).second) choices.push_back(choice);
  }
  parameter.high = static_cast<double>(choices.size() - 1);
  parameter.ordered = std::ranges::all_of(choices, &Value::is_number);
  parameter.at_place.resize(choices.size());
  std::iota(parameter.at_place.begin(), parameter.at_place.end(), 0);
  if (parameter.ordered) {
    std::ranges::stable_sort(parameter.at_place, {}, [&](std::size_t i) { return choices[i].as_double(); });
  }
  parameter.place_of.resize(choices.size());
  for (std::size_t place = 0; place < choices.size(); ++place)
    parameter.place_of[parameter.at_place[place]] = place;
}

std::size_t read_count(const Value& count, std::int64_t least, std::int64_t most) {
  if (count.as_int() >= least && count.as_int() <= most) return count.as_int();
  throw InputError(count.origin(), "must be from {} to {}, got {}", least, most, count);
}

void read_bits(Parameter& parameter, const Value& range, bool may_count) {
  const Value::List& numbers = range.as_list();
  if (numbers.size() > (may_count ? 2 : 1)) {
    throw InputError(range.origin(), "expected [length]{}", may_count ? " or [length, ones]" : "");
  }
  parameter.kind = Kind::bits;
  parameter.width = read_count(numbers.front(), 1, kMostBits);
  if (numbers.size() == 2) parameter.counts = {read_count(numbers.back(), 0, numbers.front().as_int())};
}

void count_half(Parameter& parameter, double prune_ratio) {
  constexpr std::size_t kBlock = 16;
  const auto kept = kBlock * static_cast<std::size_t>(std::nearbyint(parameter.width / (2.0 * kBlock)));
  const bool prunes = kept > kBlock && prune_ratio > 0;
  if (prunes) parameter.counts.push_back(kept);
  if (!prunes || prune_ratio < 1) parameter.counts.push_back(parameter.width);
  parameter.first_count_chance = prune_ratio;
}

void read_category(Parameter& parameter, const Entry& entry, const std::string& type) {
  if (type == "BOOL") {
    for (const Value& flag : entry.range.as_list()) static_cast<void>(flag.as_bool());
  }
  const std::string generator = type == "ADJACENCY_LIST" ? "AdjacencyList" : entry.generator;
  if (generator == "BinaryList") {
    read_bits(parameter, entry.range, false);
    if (entry.sample_num.is_null()) return;
    parameter.width = 1;
  }
  set_choices(parameter, expand_choices(entry.range, generator, entry.sample_num));
}

Parameter read_entry(const Value& section, double prune_ratio) {
  auto entry = read_params<Entry>(section, "a hyperparameter");
  if (("." + entry.key + ".").find("..") != std::string::npos) {
    throw InputError(section["key"].origin(), "expected names joined by dots");
  }
  const std::string type = read_type_name(entry.type, {"INT", "INT_EXP", "FLOAT", "FLOAT_EXP", "CATEGORY",
                                                       "BOOL", "BINARY_CODE", "HALF", "ADJACENCY_LIST"});
  if (type == "BOOL" && entry.range.is_null()) entry.range = Value::List{true, false};
  if (entry.range.as_list().empty()) {
    throw InputError((entry.range.is_null() ? section : entry.range).origin(),
                     "'range' needs at least one value");
  }

  Parameter parameter{.key = entry.key, .origin = section["key"].origin()};
  parameter.origin.key = entry.key;
  if (type == "CATEGORY" || type == "BOOL" || type == "ADJACENCY_LIST") {
    read_category(parameter, entry, type);
    return parameter;
  }
  for (const char* modifier : {"generator", "sample_num"}) {
    if (!section[modifier].is_null())
      throw InputError(section[modifier].origin(), "this is only for a CATEGORY");
  }
  if (type == "HALF") {
    read_bits(parameter, entry.range, false);
    count_half(parameter, prune_ratio);
  } else if (type == "BINARY_CODE") {
    read_bits(parameter, entry.range, true);
    parameter.least_density = 0.8;
    parameter.most_density = 0.95;
  } else {
    parameter.kind = type.starts_with("INT") ? Kind::integer : Kind::real;
    parameter.log = type.ends_with("_EXP");
    read_interval(parameter, entry.range);
    if (entry.slice) make_slices(parameter, *entry.slice);
  }
  return parameter;
}

}  // namespace

Declaration hyperparameter_declaration() { return declaration_of<Entry>(); }

std::string read_type_name(const Value& name, const std::vector<std::string>& valid) {
  std::string upper = name.as_string();
  std::ranges::transform(upper, upper.begin(), [](unsigned char letter) { return std::toupper(letter); });
  if (std::ranges::find(valid, upper) != valid.end()) return upper;
  throw InputError(name.origin(), "there is no type '{}'{}", name, suggest(upper, valid));
}

Parameter Parameter::read(const Value& entry, double prune_ratio) {
  return naming_hyperparameter(entry["key"], [&] { return read_entry(entry, prune_ratio); });
}

}  // namespace vega
