#include "plugins/trainer/regimen.hpp"

#include <algorithm>

#include "plugins/trainer/checkpoint.hpp"
#include "plugins/trainer/frozen_plan.hpp"
#include "plugins/trainer/members.hpp"
#include "vega/log.hpp"
#include "vega/model.hpp"

namespace vega::training {
namespace {

constexpr double kDefaultLearningRate = 0.003;

/// A config that sets its own optimizer was written for Vega's schedule, which holds the rate for 75 epochs.
Value default_schedule(const TrainerParams& params) {
  if (params.optimizer.is_null()) return Value::Map{{"type", "CosineAnnealingLR"}, {"by_epoch", false}};
  return Value::Map{{"type", "MultiStepLR"},
                    {"params", Value::Map{{"milestones", Value::List{75, 150}}, {"gamma", 0.5}}}};
}

ClassSpec optimizer_spec(const TrainerParams& params) {
  ClassSpec spec = ClassSpec::nested(params.optimizer, "Adam");
  if (params.optimizer.is_null()) spec.params.set("lr", kDefaultLearningRate);
  return spec;
}

void check_task(const TrainerParams& params, const Signature& signature) {
  const char* task = signature.task == Task::classification ? "Classification" : "Regression";
  if (!params.task.empty() && params.task != task)
    throw ParameterError("task", "the dataset is for {}", task);
  const auto is_float = [](const InputSpec& input) { return input.dtype == DType::f32; };
  if (params.mixup && !std::ranges::all_of(signature.inputs, is_float)) {
    throw ParameterError("mixup", "only inputs of floats can be mixed");
  }
}

std::optional<Graph> teacher_graph(const Regimen& regimen) {
  const TeacherParams& given = regimen.params.teacher;
  if (given.description.is_null() != given.weights.empty())
    throw ParameterError("teacher", "a teacher needs both model_desc and weights");
  if (given.weights.empty()) return std::nullopt;
  Graph graph = build_graph(regimen.context.factory, given.description, regimen.scoring.signature);
  const std::int64_t width = element_count(graph.node(graph.outputs()[0]).shape);
  if (width != regimen.scoring.width()) {
    throw ParameterError("teacher", "it has {} outputs, and the model has {}", width,
                         regimen.scoring.width());
  }
  return graph;
}

void find_first_checkpoint(Regimen& regimen) {
  try {
    regimen.first_checkpoint = find_checkpoint(regimen.params.checkpoint_path);
    Checkpoint checkpoint = read_checkpoint(regimen.first_checkpoint, regimen.context.graph);
    regimen.first_epoch = checkpoint.epoch;
    if (checkpoint.epoch >= regimen.params.epochs) {
      throw InputError(fmt::format("nothing is left to train: {} has had {} epochs, and 'epochs' is {}",
                                   regimen.first_checkpoint.string(), checkpoint.epoch,
                                   regimen.params.epochs));
    }
    if (!checkpoint.suits(regimen.optimizer_name, regimen.optimizer->slots())) {
      throw InputError(fmt::format(
          "{} holds the state of {}, which does not suit this {}; to take its weights alone, give it as the "
          "model's 'pretrained_model_file'",
          regimen.first_checkpoint.string(), checkpoint.optimizer, regimen.optimizer_name));
    }
  } catch (const InputError& error) {
    throw ParameterError("checkpoint_path", "{}", error.what());
  }
}

}  // namespace

void TrainerParams::describe(Schema& s) {
  s.field("epochs", epochs, "Passes over the training data.").at_least(0);
  s.field("seed", seed, "Varies initial weights, batch order, augmentation and dropout.");
  s.field("engine", engine, kEngineHelp).holds("engine");
  s.field("optimizer", optimizer, "As {type, params}. By default Adam at a rate of 0.003.")
      .holds("optimizer");
  s.field("lr_scheduler", lr_scheduler,
          "As {type, params, by_epoch}. By default a cosine, or beside an `optimizer` halving at epochs 75 "
          "and 150.")
      .holds("lr_scheduler");
  s.field("loss", loss, "As {type, params}. By default CrossEntropyLoss, or for a regression MSELoss.")
      .holds("loss");
  s.field("metric", metric, kMetricHelp).holds("metric");
  s.field("callbacks", callbacks, "Names, or {type, ...}, of callbacks.").holds("callback");
  s.field("all_configs", all_configs, "Set by a population-based search, for its callback to replay.");
  s.field("task", task, "By default the dataset's.").one_of({"Classification", "Regression"});
  s.field("with_train", with_train, "Without it, the model is only validated.");
  s.field("with_valid", with_valid, "Without it, nothing is validated and the last epoch is kept.");
  s.field("valid_interval", valid_interval,
          "Epochs between validations; the last always has one. 0 for none.")
      .at_least(0);
  s.field("max_train_steps", max_train_steps, "The most batches in an epoch.").at_least(1);
  s.field("grad_clip", grad_clip, "The largest L2 norm of all gradients together.").above(0);
  s.field("mixup", mixup, "Blend pairs of samples, at a ratio from Beta(0.1, 0.1) for each batch.");
  s.field("average_weights", average_weights,
          "Score and keep a running mean of the weights. By default only in a search.");
  s.field("freeze", freeze,
          "Names of layers that, with all before them, do not train; true for all but the last layer.");
  teacher.describe(s);
  s.field("use_amp", use_amp, "Train in bfloat16 where that is safe, with the Torch engine.");
  s.field("perfs_cmp_key", perfs_cmp_key, "The score that picks the best epoch; by default the first.");
  s.field("perfs_cmp_mode", perfs_cmp_mode, "Which way it is better; by default the score's own.")
      .one_of({"MAX", "MIN"});
  s.field("calc_latency", calc_latency, "Also report `latency`, in milliseconds for a validation batch.");
  s.field("model_statistics", model_statistics, "Report `flops` and `params`. This cannot be turned off.");
  s.field("load_weights_file", load_weights_file,
          "Without it, start from fresh weights whatever the model has.");
  s.field("checkpoint_path", checkpoint_path,
          "Go on from this checkpoint, or the newest in this folder, with its optimizer and schedule.")
      .existing();
  s.field("load_checkpoint", load_checkpoint, "Without it, `checkpoint_path` is not used.");
  s.field("checkpoint_interval", checkpoint_interval, "Seconds between checkpoints inside a long epoch.")
      .at_least(0);
  s.field("train_report_steps", train_report_steps, "Training batches between log lines; 0 for none.")
      .at_least(0);
  s.field("valid_report_steps", valid_report_steps, "Validation batches between log lines; 0 for none.")
      .at_least(0);
  s.ignored({"save_checkpoint", "opt_level", "amp", "distributed", "report_freq", "cuda", "optim",
             "valid_freq", "save_weight", "pretrained_model_file", "model_desc_file", "init_model_file",
             "limits"});
  s.refused("syncbn",
            "batch norm across ranks is not supported; its statistics are averaged after each epoch");
  s.refused("multi_task", "multi-task training is not supported");
  s.refused("script", "a script needs the trainer type ScriptRunner");
  s.refused("params", "a script's parameters need the trainer type ScriptRunner");
}

Regimen::Regimen(TrainerParams given, const ModelContext& model)
    : params(std::move(given)),
      context(model),
      scoring(scoring_context(model)),
      scorer(scoring, params.metric) {
  const ClassFactory& factory = context.factory;
  check_engine(factory, params.engine);
  check_task(params, scoring.signature);
  if (!params.model_statistics) log::warn_once({.key = "trainer.model_statistics"}, "this key has no effect");

  if (context.graph != nullptr) frozen = frozen_nodes(*context.graph, params.freeze);
  teacher = teacher_graph(*this);

  const bool classes = scoring.signature.task == Task::classification;
  loss =
      factory.create<Loss>(ClassSpec::nested(params.loss, classes ? "CrossEntropyLoss" : "MSELoss"), scoring);
  if (context.graph != nullptr) members = with_members(*context.graph);
  if (members) loss = members_loss(std::move(loss));
  scheduler = params.lr_scheduler.is_null() ? make_lr_scheduler(factory, default_schedule(params))
                                            : make_lr_scheduler(factory, params.lr_scheduler, "MultiStepLR");
  optimizer = make_optimizer();
  optimizer_name = factory.get(Optimizer::kKind, optimizer_spec(params).type).name;

  if (make_callbacks().empty() && params.with_train) {
    group_key = fmt::format("{}/{}/{}", context.data->key(), params.seed, params.max_train_steps.value_or(0));
  }
  // This checks `perfs_cmp_key`.
  std::ignore = traits();
  if (params.load_checkpoint && !params.checkpoint_path.empty()) find_first_checkpoint(*this);
}

std::shared_ptr<const Optimizer> Regimen::make_optimizer(const Value& overrides) const {
  ClassSpec spec = optimizer_spec(params);
  for (const auto& [key, value] : overrides.as_map()) spec.params.set(key, value);
  const bool momentum_varies = scheduler->sets_momentum() || !params.all_configs.is_null();
  return context.factory.create<Optimizer>(spec, {context.factory, momentum_varies});
}

bool Regimen::validates() const {
  return params.with_valid && params.valid_interval > 0 && context.data->size(Split::val) > 0;
}

TrainerTraits Regimen::traits() const {
  TrainerTraits traits{.epochs = params.with_train ? params.epochs : 0, .group_key = group_key};
  if (!validates()) return traits;
  traits.metrics = scorer.scores();
  if (params.calc_latency) traits.metrics.push_back({"latency", false});

  const std::string& key = params.perfs_cmp_key.empty() ? traits.metrics[0].name : params.perfs_cmp_key;
  const auto known = std::ranges::find(traits.metrics, key, &Objective::name);
  // A callback may add scores of its own.
  if (known == traits.metrics.end() && params.callbacks.empty()) {
    std::vector<std::string> names(traits.metrics.size());
    std::ranges::transform(traits.metrics, names.begin(), &Objective::name);
    throw ParameterError("perfs_cmp_key", "there is no score named '{}'{}", key, suggest(key, names));
  }
  traits.best_by = known != traits.metrics.end() ? *known : Objective{key};
  if (!params.perfs_cmp_mode.empty()) traits.best_by->maximize = params.perfs_cmp_mode == "MAX";
  return traits;
}

std::vector<std::unique_ptr<Callback>> Regimen::make_callbacks() const {
  std::vector<Value> sections = params.callbacks;
  if (params.train_report_steps > 0 || params.valid_report_steps > 0) {
    sections.emplace_back(Value::Map{{"type", "ProgressLogger"},
                                     {"train_report_steps", params.train_report_steps},
                                     {"valid_report_steps", params.valid_report_steps}});
  }
  std::vector<std::unique_ptr<Callback>> callbacks;
  callbacks.reserve(sections.size());
  for (const Value& section : sections) {
    callbacks.push_back(context.factory.create<Callback>(ClassSpec::flat(section), context));
  }
  std::ranges::stable_sort(callbacks, {}, &Callback::priority);
  return callbacks;
}

}  // namespace vega::training
