#include <algorithm>

#include "vega/search_space.hpp"

namespace vega {
namespace {

using Slots = std::vector<double>;

/// The values that a check of the config should see.
std::vector<Slots> telling_values(const Parameter& parameter) {
  constexpr std::size_t kMostChoices = 64;
  if (parameter.kind == Parameter::Kind::bits) {
    std::vector<Slots> values;
    for (const std::size_t ones :
         parameter.counts.empty() ? std::vector{parameter.width} : parameter.counts) {
      std::fill_n(values.emplace_back(parameter.width, 0).begin(), ones, 1);
    }
    return values;
  }
  if (parameter.low == parameter.high) return {{parameter.low}};
  if (parameter.kind != Parameter::Kind::choice) return {{parameter.low}, {parameter.high}};
  const std::size_t last = parameter.choices.size() - 1;
  std::vector<Slots> values(std::min(last + 1, kMostChoices));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = {static_cast<double>(parameter.at_place[i * last / (values.size() - 1)])};
  }
  return values;
}

void assign(const Parameter& parameter, const Slots& value, Point& point) {
  std::ranges::copy(value, parameter.slots(point).begin());
}

}  // namespace

void ParameterSpace::activate(std::size_t parameter, Point& point, Rng& rng) const {
  const std::vector<Test>& tests = conditions_[parameter];
  if (tests.empty()) return;
  const Test& test = tests[rng.below(std::ssize(tests))];
  const Parameter& parent = parameters_[test.parameter];
  if (test.negated) {
    parent.draw(point, rng);
  } else {
    assign(parent, test.values[rng.below(std::ssize(test.values))], point);
  }
  activate(test.parameter, point, rng);
}

std::vector<Candidate> ParameterSpace::probes() const {
  constexpr int kAttempts = 50;
  std::vector<std::vector<Slots>> wanted(parameters_.size());
  std::ranges::transform(parameters_, wanted.begin(), telling_values);
  Rng rng(0);

  // Shows the first value that is wanted of one parameter and, at the first attempt, of all others too.
  const auto probe_for = [&](std::size_t target) -> std::optional<Point> {
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      Point point = blank();
      for (std::size_t i = 0; i < parameters_.size(); ++i) {
        if ((attempt == 0 || i == target) && !wanted[i].empty())
          assign(parameters_[i], wanted[i].front(), point);
      }
      activate(target, point, rng);
      if (repair(point, rng) && parameters_[target].is_set(point)) return point;
    }
    return {};
  };

  std::vector<Candidate> samples;
  for (std::size_t target = 0; target < parameters_.size(); ++target) {
    while (!wanted[target].empty()) {
      const std::optional<Point> point = probe_for(target);
      wanted[target].erase(wanted[target].begin());
      if (!point) continue;
      samples.push_back(decode(*point));
      for (std::size_t i = target; i < parameters_.size(); ++i) {
        std::erase_if(wanted[i], [&](const Slots& value) {
          return std::ranges::equal(value, parameters_[i].slots(*point));
        });
      }
    }
  }
  if (samples.empty()) samples.push_back(decode(known_valid_));
  return samples;
}

}  // namespace vega
