#include "pipesteps/search/quota.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "vega/yaml.hpp"

namespace vega::steps {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
const std::vector<std::string> kNames = {"flops", "params", "host_latency", "model_valid"};

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\n");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t\n") - first + 1);
}

std::vector<std::string> terms_of(const std::string& text) {
  constexpr std::string_view kAnd = " and ";
  std::vector<std::string> terms;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(kAnd, begin), text.size());
    terms.push_back(trimmed(text.substr(begin, end - begin)));
    begin = end + kAnd.size();
  }
  return terms;
}

}  // namespace

Quota::Quota(const Value& expression) {
  if (expression.is_null()) return;
  for (const std::string& term : terms_of(expression.as_string())) {
    const std::string name = term.substr(0, term.find_first_of(" <>"));
    if (std::ranges::find(kNames, name) == kNames.end()) {
      throw InputError(expression.origin(), "a quota cannot bound '{}'{}", name, suggest(name, kNames));
    }
    if (term == "model_valid") {
      rejects_invalid_ = true;
      continue;
    }
    const std::string rest = trimmed(term.substr(name.size()));
    Bound bound{name == "host_latency" ? "latency" : name, -kInfinity, kInfinity, rest.starts_with("in"),
                term};
    try {
      const Value limit =
          parse_yaml(rest.substr(std::min<std::size_t>(bound.closed ? 2 : 1, rest.size())), "");
      if (rest.starts_with('<')) bound.high = limit.as_double();
      if (rest.starts_with('>')) bound.low = limit.as_double();
      if (bound.closed && limit.as_list().size() == 2) {
        bound.low = limit.as_list()[0].as_double();
        bound.high = limit.as_list()[1].as_double();
      }
    } catch (const InputError&) {
      bound.low = -(bound.high = kInfinity);
    }
    if (name == "model_valid" || !(bound.low <= bound.high) ||
        (std::isinf(bound.low) && std::isinf(bound.high))) {
      throw InputError(expression.origin(),
                       "expected 'name < x', 'name > x' or 'name in [low, high]', got '{}'", term);
    }
    bounds_.push_back(std::move(bound));
  }
}

bool Quota::bounds(const std::string& cost) const {
  return std::ranges::count(bounds_, cost, &Bound::cost) > 0;
}

Quota::Miss Quota::check(const Metrics& costs) const {
  Miss miss;
  for (const Bound& bound : bounds_) {
    if (!costs.contains(bound.cost)) continue;
    const double cost = costs.at(bound.cost);
    if (bound.closed ? bound.low <= cost && cost <= bound.high : bound.low < cost && cost < bound.high)
      continue;
    const double limit = std::clamp(cost, bound.low, bound.high);
    miss.distance +=
        std::numeric_limits<double>::min() + std::abs(limit == 0 ? cost : (cost - limit) / limit);
    miss.text += fmt::format("{}{} is {:g}, against '{}'", miss.text.empty() ? "" : "; ", bound.cost, cost,
                             bound.text);
  }
  return miss;
}

}  // namespace vega::steps
