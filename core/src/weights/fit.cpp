// Matching weights from elsewhere with a graph.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "vega/class_factory.hpp"
#include "vega/log.hpp"
#include "vega/model.hpp"
#include "vega/weights_file.hpp"

namespace vega {
namespace {

using Names = std::vector<std::string>;

bool starts_with_any(const std::string& name, const Names& prefixes) {
  return std::ranges::any_of(prefixes, [&](const std::string& prefix) { return name.starts_with(prefix); });
}

/// DataParallel and `torch.compile` wrap a model, which puts a word before all its names.
Names unwrapped(Names names) {
  for (const std::string_view wrapper : {"_orig_mod.", "module.", "_orig_mod."}) {
    if (!std::ranges::all_of(names, [&](const std::string& name) { return name.starts_with(wrapper); }))
      continue;
    for (std::string& name : names) name.erase(0, wrapper.size());
  }
  return names;
}

/// Of all the ways to spell `given`, the one that has most of the `wanted` names.
Names best_spelling(const ClassFactory& factory, const Names& given, const std::set<std::string>& wanted) {
  const auto hits = [&](const Names& names) {
    return std::ranges::count_if(names, [&](const std::string& name) { return wanted.contains(name); });
  };
  Names best = given;
  if (hits(best) == std::ssize(wanted)) return best;
  const auto consider = [&](const Names& names) { best = hits(names) > hits(best) ? names : best; };
  const Names bare = unwrapped(given);
  consider(bare);
  for (const auto& spelling : factory.create_all<WeightNames>()) consider(spelling->translate(bare));
  return best;
}

/// Counters, and what a checkpoint holds beside its model, are no part of a layer.
bool belongs_to_a_layer(const std::string& name) {
  if (name.starts_with("__")) return false;
  const std::string last = name.substr(name.rfind('.') + 1);
  return last == "weight" || last == "bias" || last == "running_mean" || last == "running_var";
}

void check_prefixes(const Graph& graph, const std::set<std::string>& wanted, const Names& prefixes) {
  for (const std::string& prefix : prefixes) {
    const auto first = wanted.lower_bound(prefix);
    if (first != wanted.end() && first->starts_with(prefix)) continue;
    std::string last;
    for (const Node& node : graph.nodes()) last = node.weights.empty() ? last : node.name;
    throw InputError(Origin{.key = "model.head"},
                     "no weight's name starts with '{}'; the model's last layer is '{}'", prefix, last);
  }
}

void check_finite(const Weights& weights, const std::string& source) {
  for (const auto& [name, tensor] : weights) {
    if (!std::ranges::all_of(tensor.as<float>(), [](float value) { return std::isfinite(value); }))
      throw InputError(Origin{source}, "{} holds numbers that are not finite", name);
  }
}

}  // namespace

WeightNames::~WeightNames() = default;

Weights fit_weights(const ClassFactory& factory, const Graph& graph, Weights available,
                    const std::string& source, const Names& fresh_prefixes) {
  std::set<std::string> wanted;
  for (const Node& node : graph.nodes()) {
    for (const WeightSpec& spec : node.weights) wanted.insert(spec.name);
  }
  check_prefixes(graph, wanted, fresh_prefixes);

  Names given;
  for (const auto& entry : available) given.push_back(entry.first);
  const Names spelt = best_spelling(factory, given, wanted);
  Weights renamed;
  Names unused;
  for (std::size_t i = 0; i < given.size(); ++i) {
    renamed[spelt[i]] = std::move(available[given[i]]);
    if (!wanted.contains(spelt[i]) && belongs_to_a_layer(given[i]) &&
        !starts_with_any(spelt[i], fresh_prefixes))
      unused.push_back(given[i]);
  }

  // A deeper network has all the names and shapes of a shallower one, so what is left over is a fault too.
  std::string left_over;
  for (const std::string& name : unused) left_over += fmt::format("\n  {} is not in the model", name);
  Weights selected;
  try {
    selected = select_weights(graph, std::move(renamed), source, fresh_prefixes);
  } catch (const InputError& error) {
    throw InputError(error.what() + left_over);
  }
  if (!unused.empty()) {
    if (fresh_prefixes.empty())
      throw InputError(Origin{}, "the weights in {} do not fit the model:{}", source, left_over);
    log::warn_once(Origin{source}, fmt::format("the model has no use for {}", fmt::join(unused, ", ")));
  }
  check_finite(selected, source);
  return selected;
}

}  // namespace vega
