#include "plugins/trainer/frozen_plan.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "vega/schema.hpp"

namespace vega::training {
namespace {

bool learns(const Node& node) { return std::ranges::any_of(node.weights, &WeightSpec::trainable); }

void mark_named(const Graph& graph, const std::string& prefix, std::vector<bool>& frozen) {
  bool found = false;
  std::set<std::string> names;
  for (NodeId id = 0; id < std::ssize(frozen); ++id) {
    const std::string& name = graph.node(id).name;
    if (name == prefix || name.starts_with(prefix + ".")) found = frozen[id] = true;
    if (learns(graph.node(id))) names.insert({name, name.substr(0, name.find('.'))});
  }
  if (found) return;
  throw ParameterError("freeze", "the model has no layer named '{}'{}", prefix,
                       suggest(prefix, {names.begin(), names.end()}));
}

}  // namespace

std::vector<bool> frozen_nodes(const Graph& graph, const Value& freeze) {
  if (freeze.is_null() || freeze == Value(false)) return {};
  std::vector<bool> frozen(graph.nodes().size());
  std::vector<NodeId> learners;
  for (NodeId id = 0; id < std::ssize(frozen); ++id) {
    if (learns(graph.node(id))) learners.push_back(id);
  }
  if (freeze.is_bool()) {
    for (const NodeId id : learners) frozen[id] = id != learners.back();
  } else {
    for (const std::string& prefix : Codec<std::vector<std::string>>::read(freeze))
      mark_named(graph, prefix, frozen);
  }
  for (auto id = static_cast<NodeId>(frozen.size()); id-- > 0;) {
    for (const NodeId input : graph.node(id).inputs) frozen[input] = frozen[input] || frozen[id];
  }
  const auto held = std::ranges::count_if(learners, [&](NodeId id) { return frozen[id]; });
  if (held == 0) return {};
  if (held == std::ssize(learners)) throw ParameterError("freeze", "this leaves no layer to train");
  return frozen;
}

FrozenPlan::FrozenPlan(const Graph& graph, const std::vector<bool>& frozen, const Engine& engine,
                       PlanOptions options)
    : parameters_(WeightLayout(graph).parameter_size()),
      gradients_(parameters_.size()),
      statistics_(WeightLayout(graph).statistic_size()) {
  split(graph, frozen);
  tail_.compile(graph, engine, options);
  options.training = false;
  trunk_.compile(graph, engine, options);
  features_.inputs.resize(sources_.size());
}

void FrozenPlan::split(const Graph& graph, const std::vector<bool>& frozen) {
  std::map<NodeId, NodeId> in_trunk;
  std::map<NodeId, NodeId> in_tail;
  std::vector<NodeId> handed_over;
  const std::vector<NodeId> inputs = graph.inputs();
  const auto for_tail = [&](NodeId id) {
    if (in_tail.contains(id)) return in_tail[id];
    const Node& node = graph.node(id);
    const auto position = static_cast<std::size_t>(std::ranges::find(inputs, id) - inputs.begin());
    const bool from_batch = position < inputs.size();
    sources_.push_back({from_batch, from_batch ? position : handed_over.size()});
    if (!from_batch) handed_over.push_back(in_trunk.at(id));
    return in_tail[id] = tail_.graph.add(node.name, from_batch ? node.op : op::Input{.shape = node.shape});
  };
  for (NodeId id = 0; id < std::ssize(frozen); ++id) {
    const Node& node = graph.node(id);
    const bool stays = frozen[id] || node.inputs.empty();
    std::vector<NodeId> own = node.inputs;
    for (NodeId& input : own) input = stays ? in_trunk.at(input) : for_tail(input);
    (stays ? in_trunk : in_tail)[id] = (stays ? trunk_ : tail_).graph.add(node.name, node.op, own);
  }
  std::vector<NodeId> outputs = graph.outputs();
  std::ranges::transform(outputs, outputs.begin(), for_tail);
  tail_.graph.set_outputs(outputs);
  trunk_.graph.set_outputs(handed_over);
}

void FrozenPlan::Part::compile(const Graph& whole, const Engine& engine, const PlanOptions& options) {
  plan = engine.compile(graph, options);
  const WeightLayout outer(whole);
  const WeightLayout inner(graph);
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    const Node& node = graph.node(id);
    for (std::size_t i = 0; i < node.weights.size(); ++i) {
      (node.weights[i].trainable ? parameters : statistics)
          .push_back({outer.offset(*whole.find(node.name), i), inner.offset(id, i),
                      static_cast<std::size_t>(element_count(node.weights[i].shape))});
    }
  }
}

void FrozenPlan::copy_in(std::span<const float> whole, std::span<float> part,
                         const std::vector<Place>& places) {
  for (const Place& place : places) std::copy_n(&whole[place.in_whole], place.size, &part[place.in_part]);
}

void FrozenPlan::copy_out(std::span<float> whole, std::span<const float> part,
                          const std::vector<Place>& places) {
  for (const Place& place : places) std::copy_n(&part[place.in_part], place.size, &whole[place.in_whole]);
}

void FrozenPlan::prepare_inference() {
  for (const Part* part : {&trunk_, &tail_}) {
    copy_in(parameters_, part->plan->parameters(), part->parameters);
    copy_in(statistics_, part->plan->statistics(), part->statistics);
    part->plan->prepare_inference();
  }
}

const Batch& FrozenPlan::features(const Batch& batch) {
  const Outputs& outputs = trunk_.plan->infer(batch);
  features_.size = batch.size;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    if (sources_[i].from_batch) {
      features_.inputs[i] = batch.inputs[sources_[i].position];
    } else {
      const auto bytes = std::as_bytes(outputs[sources_[i].position]);
      features_.inputs[i].bytes.assign(bytes.begin(), bytes.end());
    }
  }
  return features_;
}

const Plan::Outputs& FrozenPlan::forward(const Batch& batch, const Rng& rng) {
  prepare_inference();
  const Outputs& outputs = tail_.plan->forward(features(batch), rng);
  copy_out(statistics_, tail_.plan->statistics(), tail_.statistics);
  return outputs;
}

void FrozenPlan::backward(const Outputs& output_gradients) {
  tail_.plan->backward(output_gradients);
  copy_out(gradients_, tail_.plan->gradients(), tail_.parameters);
}

void FrozenPlan::hold_still() { copy_out(parameters_, trunk_.plan->parameters(), trunk_.parameters); }

}  // namespace vega::training
