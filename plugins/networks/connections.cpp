// Networks that join other networks.

#include <algorithm>

#include "plugins/networks/parts.hpp"

namespace vega::networks {
namespace {

struct Connection {
  Value modules;
  Value entries;

  void declare(Schema& s) {
    s.field("modules", modules,
            "The keys of the children, in order. Without it, all other keys are children.");
    s.rest(entries);
  }

  [[nodiscard]] Children children() const {
    Children listed = list_children(modules, entries);
    if (listed.empty()) throw ParameterError("", "expected at least one child");
    return listed;
  }
};

struct PlainConnection : Connection {
  void describe(Schema& s) { declare(s); }
};

/// The outputs of all `children`, each built on the same inputs.
NodeIds side_by_side(const Scope& scope, std::span<const Children::value_type> children,
                     const NodeIds& inputs) {
  NodeIds outputs;
  for (const auto& [name, description] : children) {
    std::ranges::copy(scope.child(name, description, inputs), std::back_inserter(outputs));
    if (std::ssize(outputs) > Graph::kMaxNodes) throw ParameterError("", "there are too many outputs");
  }
  return outputs;
}

struct Sequential : PlainConnection {
  [[nodiscard]] NodeIds build(const Scope& scope, const NodeIds& inputs) const {
    return scope.chain(list_children(modules, entries), inputs);
  }
};

template <class Op>
struct Merge : PlainConnection {
  [[nodiscard]] NodeIds build(const Scope& scope, const NodeIds& inputs) const {
    const Children branches = children();
    const NodeIds outputs = side_by_side(scope, branches, inputs);
    return branches.size() == 1 ? outputs : NodeIds{scope.add("", Op{}, outputs)};
  }
};

struct OutlistSequential : Connection {
  std::optional<std::vector<int>> out_list;

  void describe(Schema& s) {
    declare(s);
    s.field("out_list", out_list, "The positions of the children whose outputs count. By default, all.")
        .at_least(0);
  }

  [[nodiscard]] NodeIds build(const Scope& scope, NodeIds inputs) const {
    const Children stages = children();
    const auto is_beyond = [&](int position) { return position >= std::ssize(stages); };
    if (out_list && (out_list->empty() || std::ranges::any_of(*out_list, is_beyond))) {
      throw ParameterError("out_list", "expected positions from 0 to {}", stages.size() - 1);
    }
    NodeIds outputs;
    for (int i = 0; i < std::ssize(stages); ++i) {
      inputs = scope.child(stages[i].first, stages[i].second, inputs);
      if (!out_list || std::ranges::find(*out_list, i) != out_list->end())
        outputs.push_back(only_input(inputs));
    }
    return outputs;
  }
};

struct MultiOutput : PlainConnection {
  [[nodiscard]] NodeIds build(const Scope& scope, const NodeIds& inputs) const {
    const Children parts = children();
    const NodeIds trunk = scope.child(parts.front().first, parts.front().second, inputs);
    return parts.size() == 1 ? trunk : side_by_side(scope, std::span(parts).subspan(1), trunk);
  }
};

struct Repeat {
  int num_reps = 0;
  Value ref;
  Value items;

  void describe(Schema& s) {
    s.field("num_reps", num_reps, "The number of copies.").at_least(0).at_most(kMaxRepeats).required();
    s.field("ref", ref, "The description to copy, with its type.").required();
    s.field("items", items, "Parameters of the copies: one value, or a list whose last value repeats.");
  }

  [[nodiscard]] NodeIds build(const Scope& scope, NodeIds inputs) const {
    const std::string type = ref.required("type").as_string();
    for (int i = 0; i < num_reps; ++i) {
      Value copy = ref;
      for (const auto& [key, item] : items.as_map()) {
        if (item.is_list() && item.as_list().empty()) throw InputError(item.origin(), "the list is empty");
        copy.set(key,
                 item.is_list() ? item.as_list()[std::min<std::size_t>(i, item.as_list().size() - 1)] : item);
      }
      inputs = scope.child(type + std::to_string(i), copy, inputs);
    }
    return inputs;
  }
};

}  // namespace

void register_connections(Registry& registry) {
  registry.add<Network, BranchingNetworkOf<Sequential>>("Sequential", "Runs its children one after another.");
  registry.add<Network, BranchingNetworkOf<Merge<op::Add>>>("Add", "The sum of its children's outputs.");
  registry.add<Network, BranchingNetworkOf<Merge<op::Concat>>>(
      "Concat", "Joins its children's outputs along channels.");
  registry.add<Network, BranchingNetworkOf<OutlistSequential>>(
      "OutlistSequential", "Runs its children one after another and gives the outputs of several.");
  registry.add<Network, BranchingNetworkOf<MultiOutput>>("MultiOutput",
                                                         "Its first child feeds each of the others.");
  registry.add<Network, BranchingNetworkOf<Repeat>>("Repeat",
                                                    "Runs copies of a description one after another.");
}

}  // namespace vega::networks
