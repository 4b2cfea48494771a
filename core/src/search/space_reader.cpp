#include <algorithm>
#include <queue>

#include "search/reading.hpp"
#include "vega/schema.hpp"
#include "vega/search_space.hpp"

namespace vega {
namespace {

constexpr std::size_t kMostEntries = 2'000;
constexpr std::size_t kMostSlots = 1'000'000;
constexpr std::size_t kMostChoicesInAll = 500'000;
constexpr double kDefaultPruneRatio = 0.2;

struct Condition {
  Value label;
  std::string child;
  std::string parent;
  Value type;
  std::vector<Value> range;

  void describe(Schema& s) {
    s.field("key", label, "A name for the reader.");
    s.field("child", child, "The hyperparameter that depends.").required();
    s.field("parent", parent, "The one that it depends on.").required();
    s.field("type", type, "EQUAL, NOT_EQUAL or IN.").required();
    s.field("range", range, "The parent's values.").required();
  }
};

const Value::List& entries_of(const Value& list) {
  if (list.as_list().size() <= kMostEntries) return list.as_list();
  throw InputError(list.origin(), "at most {} entries are supported, got {}", kMostEntries,
                   list.as_list().size());
}

double read_prune_ratio(const Value& given) {
  if (given.is_null()) return kDefaultPruneRatio;
  if (given.as_double() >= 0 && given.as_double() <= 1) return given.as_double();
  throw InputError(given.origin(), "must be from 0 to 1, got {}", given);
}

}  // namespace

Declaration condition_declaration() { return declaration_of<Condition>(); }

ParameterSpace::ParameterSpace(const Value& section) {
  const double prune_ratio = read_prune_ratio(section["prune_ratio"]);
  std::size_t choices = 0;
  for (const Value& entry : entries_of(section["hyperparameters"])) {
    Parameter parameter = Parameter::read(entry, prune_ratio);
    if (const Parameter* earlier = find(parameter.key)) {
      throw InputError(parameter.origin, "this key is searched twice; see line {}", earlier->origin.line);
    }
    parameter.offset = known_valid_.size();
    known_valid_.resize(parameter.offset + parameter.width);
    choices += parameter.choices.size();
    if (known_valid_.size() > kMostSlots || choices > kMostChoicesInAll) {
      throw InputError(parameter.origin, "a space may have {} bits and {} choices in all", kMostSlots,
                       kMostChoicesInAll);
    }
    positions_.emplace(parameter.key, parameters_.size());
    parameters_.push_back(std::move(parameter));
  }
  conditions_.resize(parameters_.size());
  for (const Value& entry : entries_of(section["condition"])) {
    naming_hyperparameter(entry["child"], [&] { read_condition(entry); });
  }
  for (const Value& entry : entries_of(section["forbidden"])) read_forbidden(entry);
  order_parents_first();

  known_valid_ = blank();
  Rng rng(0);
  known_valid_ = draw(rng);
  if (!known_valid_.empty() &&
      std::ranges::all_of(known_valid_, [](double slot) { return std::isnan(slot); })) {
    throw InputError(section["forbidden"].origin(), "these rules leave no combination to try");
  }
}

void ParameterSpace::read_condition(const Value& entry) {
  const auto condition = read_params<Condition>(entry, "a condition");
  const std::string type = read_type_name(condition.type, {"EQUAL", "NOT_EQUAL", "IN"});
  const std::size_t child = position(condition.child, entry["child"].origin());
  Test test{.parameter = position(condition.parent, entry["parent"].origin()),
            .negated = type == "NOT_EQUAL"};
  const Parameter& parent = parameters_[test.parameter];
  for (const Value& value : condition.range) test.values.push_back(parent.require(value));

  const Origin& origin = entry["range"].origin();
  if (test.values.empty()) throw InputError(origin, "{} needs at least one value", type);
  if (type == "EQUAL" && test.values.size() > 1)
    throw InputError(origin, "EQUAL takes one value; IN takes several");
  if (type == "IN" && (parent.kind == Parameter::Kind::integer || parent.kind == Parameter::Kind::real)) {
    if (test.values.size() > 2 || test.values.front() > test.values.back()) {
      throw InputError(origin, "for the number '{}', IN takes [low, high]", parent.key);
    }
    test.interval = {test.values.front().front(), test.values.back().front()};
  }
  conditions_[child].push_back(std::move(test));
}

void ParameterSpace::read_forbidden(const Value& entry) {
  if (entry.as_map().empty())
    throw InputError(entry.origin(), "expected keys with the values that must not meet");
  std::vector<Test>& tests = forbidden_.emplace_back();
  for (const auto& [key, value] : entry.as_map()) {
    const std::size_t parameter = position(key, value.origin());
    tests.push_back({parameter, {parameters_[parameter].require(value)}});
  }
}

void ParameterSpace::order_parents_first() {
  std::vector<std::vector<std::size_t>> children(parameters_.size());
  std::vector<std::size_t> unplaced_parents(parameters_.size());
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t child = 0; child < parameters_.size(); ++child) {
    for (const Test& test : conditions_[child]) children[test.parameter].push_back(child);
    unplaced_parents[child] = conditions_[child].size();
    if (unplaced_parents[child] == 0) ready.push(child);
  }
  while (!ready.empty()) {
    order_.push_back(ready.top());
    ready.pop();
    for (const std::size_t child : children[order_.back()]) {
      if (--unplaced_parents[child] == 0) ready.push(child);
    }
  }
  for (std::size_t child = 0; child < parameters_.size(); ++child) {
    if (unplaced_parents[child] > 0)
      throw InputError(parameters_[child].origin, "its conditions form a cycle");
  }
}

}  // namespace vega
