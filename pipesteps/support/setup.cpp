#include "pipesteps/support/setup.hpp"

#include "vega/model.hpp"
#include "vega/refitter.hpp"
#include "vega/weights_file.hpp"

namespace vega::steps {
namespace {

const Value& arch_params(const Recipe& recipe) {
  static const Value none;
  return recipe.description.is_map() ? recipe.description["_arch_params"] : none;
}

}  // namespace

Setup::Setup(const ClassFactory& factory, Recipe recipe, const std::filesystem::path& cache,
             bool with_trainer)
    : factory_(factory), recipe_(std::move(recipe)), data_is_open_(!cache.empty()) {
  if (!recipe_.dataset.is_null()) {
    const DataOptions options{static_cast<std::uint64_t>(recipe_.seed), recipe_.in_search, cache,
                              !recipe_.weights.empty()};
    data_ = std::make_unique<DataSource>(factory, recipe_.dataset, options);
    if (!cache.empty()) data_->open(cache);
    if (recipe_.description.is_null()) {
      throw InputError(recipe_.description.origin(),
                       "this step has a dataset but no model; give model.model_desc");
    }
    graph_ = build_graph(factory, recipe_.description, data_->signature());
  }
  if (graph_ && !arch_params(recipe_).is_null()) {
    original_ = std::move(graph_);
    graph_ = apply_arch_params(*original_, arch_params(recipe_));
  }
  if (!with_trainer) return;
  trainer_ = factory.create<Trainer>(recipe_.trainer_spec(), context());
}

Weights Setup::starting_weights() const {
  if (!graph_ || recipe_.weights.empty()) return {};
  Weights available;
  for (const auto& [name, shape] : recipe_.planned_shapes) available[name] = Tensor(DType::f32, shape);
  if (recipe_.planned_shapes.empty()) available = read_weights(factory_, recipe_.weights);

  const Graph& described = original_ ? *original_ : *graph_;
  Weights weights =
      fit_weights(factory_, described, std::move(available), recipe_.weights, recipe_.fresh_prefixes);
  if (!original_) return weights;
  if (!recipe_.fresh_prefixes.empty()) weights.merge(initial_weights(described, Rng(recipe_.seed)));
  const Model model{described, std::move(weights)};
  if (!data_is_open_) return apply_arch_params(model, arch_params(recipe_)).weights;
  return factory_.create<Refitter>(ClassSpec::flat(recipe_.refitter, "LeastSquares"))
      ->cut(model, arch_params(recipe_), *data_, recipe_.seed);
}

Metrics Setup::costs() const {
  if (!graph_) return {};
  return {{"flops", static_cast<double>(graph_->multiply_accumulates()) / 1e9},
          {"params", static_cast<double>(graph_->parameter_count()) / 1e3}};
}

Handover Setup::handover(TrialId id, const std::string& origin_step) const {
  Handover model{
      id, original_ ? describe(*graph_) : recipe_.description, recipe_.hyperparameters, {}, origin_step};
  if (!graph_) return model;
  model.weights = "the earlier step's model";
  model.planned_shapes = weight_shapes(*graph_);
  return model;
}

std::map<std::string, Shape> weight_shapes(const Graph& graph) {
  std::map<std::string, Shape> shapes;
  for (const Node& node : graph.nodes()) {
    for (const WeightSpec& weight : node.weights) shapes[weight.name] = weight.shape;
  }
  return shapes;
}

}  // namespace vega::steps
