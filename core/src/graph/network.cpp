#include "vega/network.hpp"

#include <algorithm>

#include "vega/log.hpp"

namespace vega {
namespace {

constexpr std::size_t kMaxChildren = 2000;

bool is_description(const Value& value) {
  return value.is_map() && (value.contains("type") || value.contains("modules"));
}

Children numbered_children(const Value& entries) {
  Children children;
  for (const auto& [key, entry] : entries.as_map()) {
    if (!entry.is_map()) {
      throw InputError(entry.origin(), "there is no such key; only descriptions of children belong here");
    }
    children.emplace_back(std::to_string(children.size()), entry);
  }
  return children;
}

}  // namespace

Network::~Network() = default;
SimpleNetwork::~SimpleNetwork() = default;

NodeIds SimpleNetwork::build(const Scope& scope, const NodeIds& inputs) const {
  const bool has_categories = std::ranges::any_of(inputs, [&](NodeId id) { return scope.codes(id) > 0; });
  return {build_one(scope, has_categories ? table_features(scope, inputs) : only_input(inputs))};
}

NodeId table_features(const Scope& scope, const NodeIds& inputs, std::int64_t width) {
  NodeIds parts = inputs;
  for (NodeId& part : parts) {
    if (scope.codes(part) > 0) part = scope.add("embedding", op::Embedding{scope.codes(part), width}, part);
  }
  return parts.size() == 1 ? parts.front() : scope.add("features", op::Concat{}, parts);
}

NodeId only_input(const NodeIds& inputs) {
  if (inputs.size() != 1) throw ParameterError("", "expected one input, got {}", inputs.size());
  return inputs.front();
}

Children list_children(const Value& modules, const Value& entries) {
  if (std::max(modules.as_list().size(), entries.as_map().size()) > kMaxChildren) {
    throw InputError(entries.origin(), "a module may have at most {} children", kMaxChildren);
  }
  if (modules.is_null()) return numbered_children(entries);
  Children children;
  std::vector<std::string> listed;
  const Value* missing = nullptr;
  for (const Value& item : modules.as_list()) {
    const std::string name = item.is_int() ? format_as(item) : item.as_string();
    if (std::ranges::find(listed, name) != listed.end()) {
      throw InputError(item.origin(), "'{}' is listed twice", name);
    }
    listed.push_back(name);
    if (entries[name].is_null()) {
      missing = &item;
    } else {
      children.emplace_back(name, entries[name]);
    }
  }

  // A description may be kept without being listed, and a name listed without one. Both at once are a typo.
  for (const auto& [key, entry] : entries.as_map()) {
    if (std::ranges::find(listed, key) != listed.end()) continue;
    if (!is_description(entry) || missing != nullptr) {
      throw InputError(entry.origin(), "'modules' does not list '{}'{}", key, suggest(key, listed));
    }
    log::warn_once(entry.origin(), "'modules' does not list this, so it is left out");
  }
  if (children.empty()) throw InputError(modules.origin(), "none of the listed modules is described");
  if (missing != nullptr) {
    log::warn_once(missing->origin(), fmt::format("'{}' is not described, so it is left out", *missing));
  }
  if (children.size() == 1) children.front().first.clear();
  return children;
}

op::Extent Codec<op::Extent>::read(const Value& value) {
  if (!value.is_list()) return {value.as_int(), value.as_int()};
  const Value::List& sizes = value.as_list();
  if (sizes.size() != 2)
    throw InputError(value.origin(), "expected a number or [height, width], got {}", value);
  return {sizes[0].as_int(), sizes[1].as_int()};
}

}  // namespace vega
