#include <algorithm>
#include <limits>

#include "vega/search_space.hpp"

namespace vega {

std::vector<std::string> ParameterSpace::keys() const {
  std::vector<std::string> names(parameters_.size());
  std::ranges::transform(parameters_, names.begin(), &Parameter::key);
  return names;
}

const Parameter* ParameterSpace::find(std::string_view key) const {
  const auto found = positions_.find(key);
  return found == positions_.end() ? nullptr : &parameters_[found->second];
}

const Parameter& ParameterSpace::get(std::string_view key, const Origin& asked_at) const {
  if (const Parameter* parameter = find(key)) return *parameter;
  throw InputError(asked_at, "'{}' is not a hyperparameter{}", key, suggest(key, keys()));
}

std::size_t ParameterSpace::position(std::string_view key, const Origin& asked_at) const {
  return &get(key, asked_at) - parameters_.data();
}

bool ParameterSpace::holds(const Test& test, const Point& point) const {
  const Parameter& parameter = parameters_[test.parameter];
  if (!parameter.is_set(point)) return false;
  const std::span<const double> slots = parameter.slots(point);
  if (test.interval) return slots.front() >= test.interval->first && slots.front() <= test.interval->second;
  const auto matches = [&](const std::vector<double>& value) { return std::ranges::equal(value, slots); };
  return std::ranges::any_of(test.values, matches) != test.negated;
}

bool ParameterSpace::is_active(std::size_t parameter, const Point& point) const {
  const std::vector<Test>& tests = conditions_[parameter];
  return tests.empty() || std::ranges::any_of(tests, [&](const Test& test) { return holds(test, point); });
}

const std::vector<ParameterSpace::Test>* ParameterSpace::violated(const Point& point) const {
  const auto found = std::ranges::find_if(forbidden_, [&](const std::vector<Test>& tests) {
    return std::ranges::all_of(tests, [&](const Test& test) { return holds(test, point); });
  });
  return found == forbidden_.end() ? nullptr : &*found;
}

Point ParameterSpace::blank() const {
  Point point(known_valid_.size(), std::numeric_limits<double>::quiet_NaN());
  return point;
}

bool ParameterSpace::repair(Point& point, Rng& rng) const {
  for (const std::size_t index : order_) {
    const Parameter& parameter = parameters_[index];
    if (!is_active(index, point)) {
      parameter.clear(point);
    } else if (parameter.is_set(point)) {
      parameter.mend(point, rng);
    } else {
      parameter.draw(point, rng);
    }
  }
  return violated(point) == nullptr;
}

Point ParameterSpace::draw(Rng& rng) const {
  // Drawing all anew favours no allowed combination. If those are rare, only what offends is drawn again.
  constexpr int kWholeDraws = 100;
  constexpr int kMostDraws = 5'000;
  Point point = blank();
  for (int attempt = 0; attempt < kMostDraws; ++attempt) {
    if (repair(point, rng)) return point;
    if (attempt < kWholeDraws || attempt % kWholeDraws == 0) {
      point = blank();
    } else {
      const std::vector<Test>& tests = *violated(point);
      parameters_[tests[rng.below(std::ssize(tests))].parameter].clear(point);
    }
  }
  return known_valid_;
}

Candidate ParameterSpace::sample(Rng& rng) const { return decode(draw(rng)); }

void ParameterSpace::walk(const std::function<bool(const Point&)>& visit, bool sliced) const {
  Point point = blank();
  const std::function<bool(std::size_t)> descend = [&](std::size_t depth) {
    if (depth == order_.size()) return visit(point);
    if (!is_active(order_[depth], point)) return descend(depth + 1);
    while (parameters_[order_[depth]].advance(point, sliced)) {
      if (violated(point) == nullptr && !descend(depth + 1)) return false;
    }
    return true;
  };
  descend(0);
}

Candidate ParameterSpace::decode(const Point& point) const {
  Value::Map entries;
  for (const Parameter& parameter : parameters_) {
    if (parameter.is_set(point)) entries.emplace_back(parameter.key, parameter.value(point));
  }
  return entries;
}

Point ParameterSpace::encode(const Candidate& sample) const {
  Point point = blank();
  for (const auto& [key, value] : sample.as_map()) {
    const Parameter& parameter = get(key, value.origin());
    std::ranges::copy(parameter.require(value), parameter.slots(point).begin());
  }
  return point;
}

bool ParameterSpace::contains(const Candidate& sample) const {
  const auto legal = [&](const auto& entry) {
    const Parameter* parameter = find(entry.first);
    return parameter != nullptr && parameter->encode(entry.second);
  };
  if (!std::ranges::all_of(sample.as_map(), legal)) return false;
  const Point point = encode(sample);
  const auto as_it_should_be = [&](std::size_t i) {
    return parameters_[i].is_set(point) == is_active(i, point);
  };
  return std::ranges::all_of(order_, as_it_should_be) && violated(point) == nullptr;
}

}  // namespace vega
