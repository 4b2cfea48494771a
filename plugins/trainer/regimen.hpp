#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugins/trainer/scorer.hpp"
#include "plugins/trainer/teacher.hpp"
#include "vega/callback.hpp"
#include "vega/optimizer.hpp"

namespace vega::training {

/// The `trainer` section.
struct TrainerParams {
  int epochs = 1;
  std::int64_t seed = 0;
  Value engine;
  Value optimizer;
  Value lr_scheduler;
  Value loss;
  Value metric;
  std::vector<Value> callbacks;
  Value all_configs;
  std::string task;
  bool with_train = true;
  bool with_valid = true;
  int valid_interval = 1;
  std::optional<std::int64_t> max_train_steps;
  std::optional<double> grad_clip;
  bool mixup = false;
  std::optional<bool> average_weights;
  Value freeze;
  TeacherParams teacher;
  bool use_amp = false;
  std::string perfs_cmp_key;
  std::string perfs_cmp_mode;
  bool calc_latency = false;
  bool model_statistics = true;
  bool load_weights_file = true;
  bool load_checkpoint = true;
  std::filesystem::path checkpoint_path;
  double checkpoint_interval = 600;
  int train_report_steps = 0;
  int valid_report_steps = 0;

  void describe(Schema& s);
};

/// A `trainer` section, checked against the data and the model, with the classes that it names.
struct Regimen {
  Regimen(TrainerParams given, const ModelContext& model);

  [[nodiscard]] bool validates() const;
  [[nodiscard]] bool averages() const { return params.average_weights.value_or(context.in_search); }
  /// Whether something beside the plan reads the inputs of a training batch.
  [[nodiscard]] bool reads_inputs() const { return params.mixup || teacher || !frozen.empty(); }
  [[nodiscard]] TrainerTraits traits() const;
  /// In the order in which they run.
  [[nodiscard]] std::vector<std::unique_ptr<Callback>> make_callbacks() const;

  [[nodiscard]] std::shared_ptr<const Optimizer> make_optimizer(const Value& overrides = {}) const;

  TrainerParams params;
  ModelContext context;
  ScoringContext scoring;
  Scorer scorer;
  std::vector<bool> frozen;
  std::optional<Graph> teacher;
  /// What is trained in place of an ensemble's own graph.
  std::optional<Graph> members;
  std::unique_ptr<Loss> loss;
  std::unique_ptr<LrScheduler> scheduler;
  std::shared_ptr<const Optimizer> optimizer;
  /// As it is registered, whichever alias the config used.
  std::string optimizer_name;
  /// Empty if a callback could change the batches that others read.
  std::string group_key;
  /// The file that `checkpoint_path` means, and its epochs.
  std::filesystem::path first_checkpoint;
  int first_epoch = 0;
};

}  // namespace vega::training
