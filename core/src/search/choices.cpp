#include "search/choices.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace vega {
namespace {

constexpr double kMostChoices = 100'000;

void limit_choices(double count, const Value& cause) {
  if (count <= kMostChoices) return;
  throw InputError(cause.origin(), "this makes more than the {} choices that are supported", kMostChoices);
}

Value::List ordered_pairs(const Value& range) {
  const Value::List& nodes = range.as_list();
  if (nodes.size() < 2) throw InputError(range.origin(), "an adjacency list needs at least two nodes");
  limit_choices(0.5 * nodes.size() * (nodes.size() - 1), range);
  Value::List pairs;
  for (auto from = nodes.begin(); from != nodes.end(); ++from) {
    for (auto to = from + 1; to != nodes.end(); ++to) pairs.emplace_back(Value::List{*from, *to});
  }
  return pairs;
}

Value::List bit_vectors(const Value& range) {
  const std::int64_t length = range.as_list().front().as_int();
  limit_choices(std::exp2(length), range);
  Value::List vectors(std::size_t{1} << length);
  for (std::size_t code = 0; code < vectors.size(); ++code) {
    for (std::int64_t bit = length - 1; bit >= 0; --bit) vectors[code].push_back((code >> bit) & 1U);
  }
  return vectors;
}

Value::List ordered_selections(const Value::List& items, const Value& sample_num) {
  const std::int64_t length = sample_num.as_int();
  if (length < 1 || length > std::ssize(items)) {
    throw InputError(sample_num.origin(), "must be from 1 to the {} choices, got {}", items.size(), length);
  }
  double count = 1;
  for (std::int64_t taken = 0; taken < length; ++taken) count *= static_cast<double>(items.size() - taken);
  limit_choices(count, sample_num);

  std::vector<std::vector<std::size_t>> selections(1);
  for (std::int64_t taken = 0; taken < length; ++taken) {
    std::vector<std::vector<std::size_t>> longer;
    for (const auto& selection : selections) {
      for (std::size_t item = 0; item < items.size(); ++item) {
        if (std::ranges::count(selection, item) == 0) longer.emplace_back(selection).push_back(item);
      }
    }
    selections = std::move(longer);
  }
  Value::List choices(selections.size());
  for (std::size_t i = 0; i < selections.size(); ++i) {
    for (const std::size_t item : selections[i]) choices[i].push_back(items[item]);
  }
  return choices;
}

}  // namespace

std::string identity_of(const Value& value) {
  if (value.is_int()) return std::to_string(value.as_int());
  if (value.is_number()) {
    const double number = value.as_double();
    const bool whole = std::trunc(number) == number && std::abs(number) < 0x1p63;
    return whole ? std::to_string(value.as_int()) : fmt::to_string(number);
  }
  std::vector<std::string> parts;
  if (value.is_list()) {
    std::ranges::transform(value.as_list(), std::back_inserter(parts), identity_of);
    return fmt::format("[{}]", fmt::join(parts, ","));
  }
  if (!value.is_map()) return to_json(value);
  for (const auto& [key, item] : value.as_map()) parts.push_back(to_json(key) + ':' + identity_of(item));
  std::ranges::sort(parts);
  return fmt::format("{{{}}}", fmt::join(parts, ","));
}

Value with_origin(const Value& value, const Origin& origin) {
  Value result = value;
  if (value.is_list()) {
    result = Value::List{};
    for (const Value& item : value.as_list()) result.push_back(with_origin(item, origin));
  } else if (value.is_map()) {
    for (const auto& [key, item] : value.as_map()) result.set(key, with_origin(item, origin));
  }
  result.set_origin(origin);
  return result;
}

Value::List expand_choices(const Value& range, const std::string& generator, const Value& sample_num) {
  limit_choices(static_cast<double>(range.as_list().size()), range);
  Value::List choices = range.as_list();
  if (generator == "AdjacencyList") choices = ordered_pairs(range);
  if (generator == "BinaryList") choices = bit_vectors(range);
  return sample_num.is_null() ? choices : ordered_selections(choices, sample_num);
}

}  // namespace vega
