// The config that `vega init` proposes for a table.

#include "vega/advisor.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "plugins/table/classes.hpp"
#include "plugins/table/preparation.hpp"
#include "vega/log.hpp"

namespace vega::table {
namespace {

constexpr const char* kConfig = R"({notes}
general:
  time_limit: {seconds}s  # More time, more trials.
pipeline: [search, refit]

search:
  pipe_step: {{type: SearchPipeStep}}
  dataset:
    type: Table
{other_files}    common:
{common}
      batch_size: {batch_size}
      # ignore: [COLUMN]  # What is not known when a prediction is needed.
      # group: COLUMN  # Rows that belong together, such as one patient's.
      # time: COLUMN  # If the model is to predict the future.
  model:
    model_desc: {{type: TabM, width: {width}, members: {members}, depth: 2, activation: silu, bins: {bins}, dropout: 0.1}}
  search_space: {{type: TabMSearchSpace}}
  search_algorithm: {{type: Auto, policy: {{min_epochs: {min_epochs}}}}}
  trainer:
    epochs: {epochs}
    optimizer: {{type: AdamW, params: {{lr: 0.003, weight_decay: 0.03}}}}
    lr_scheduler: {{type: CosineAnnealingLR, by_epoch: false}}
    metric: &metric [{metrics}]  # The first picks the winner, on {validation}.

refit:  # Trains the winner anew on all rows but the test's, and scores it on those.
  pipe_step: {{type: RefitPipeStep}}
{evaluator})";

/// A column that is named as a target, or else the last.
std::string guess_target(const TableParams& params) {
  std::vector<std::string> names = open_source(params.data_path, dialect_of(params))->names;
  std::erase(names, "");
  if (std::ranges::all_of(names,
                          [](const std::string& name) { return spelled_number(name, {}).has_value(); })) {
    throw InputError(
        fmt::format("{} does not begin with the names of its columns; add those, or give --set header=false",
                    params.data_path.string()));
  }
  if (!params.header) return names.back();
  for (const char* usual : {"target", "label"}) {
    if (const auto found = std::ranges::find(names, usual, fold_name); found != names.end()) return *found;
  }
  return names.back();
}

std::string metrics_for(const PreparedTable& table) {
  constexpr double kRareShare = 0.15;
  /// So that each fold has some.
  constexpr std::int64_t kLeastForAuc = 5;
  const Signature& signature = table.outline.signature;
  if (signature.task == Task::regression) return "r2, rmse";
  const auto [least, most] = std::ranges::minmax(count_classes(table));
  // Accuracy moves in steps, which on few rows are mostly chance.
  if (static_cast<double>(least) >= kRareShare * static_cast<double>(most)) return "log_loss, accuracy";
  const bool always_mixed = table.outline.boundaries.starts.empty() &&
                            least >= kLeastForAuc * (default_folds(table.outline) > 1 ? 1 : 4);
  if (signature.outputs > 2 || !always_mixed) return "log_loss, balanced_accuracy, accuracy";
  return "auc, log_loss, balanced_accuracy, accuracy";
}

struct Sizing {
  std::int64_t batch_size = 0;
  std::int64_t epochs = 0;
  std::int64_t width = 128;
  std::int64_t members = 8;
  std::int64_t bins = 8;
  std::int64_t seconds = 60;
};

/// The largest network of which a few can be trained in a minute on a small machine.
Sizing size_for(const Outline& outline) {
  constexpr double kProductsInSecond = 50e9;
  constexpr double kSecondsForTrial = 10;
  const std::int64_t rows = outline.sizes[0];
  const int folds = default_folds(outline);
  Sizing size{.batch_size = std::clamp<std::int64_t>(
                  std::bit_floor<std::uint64_t>(std::llround(2 * std::sqrt(rows))), 16, 512),
              .epochs = 8 * std::clamp<std::int64_t>(std::llround(625 / std::sqrt(rows)), 1, 8)};
  const auto seconds = [&] {
    std::int64_t features = 0;
    for (const InputSpec& input : outline.signature.inputs)
      features += input.shape[0] * (input.codes > 0 ? 8 : 1 + size.bins);
    const auto products = static_cast<double>(3 * size.members * size.width * (features + size.width));
    return products * static_cast<double>(rows * size.epochs * std::max(folds - 1, 1)) / kProductsInSecond;
  };
  if (seconds() > kSecondsForTrial) size.members = 4;
  if (seconds() > kSecondsForTrial) size.width = 64;
  size.seconds = 60 * std::max<std::int64_t>(1, std::llround(seconds() / kSecondsForTrial));
  return size;
}

/// No line break in a name may end the comment.
std::string comment(const std::string& text) {
  const std::string escaped = fmt::format("{:?}", text);
  return "# " + escaped.substr(1, escaped.size() - 2) + "\n";
}

class TableAdvisor final : public Advisor {
 public:
  [[nodiscard]] bool recognises(const InitRequest& request) const override {
    return std::filesystem::is_regular_file(request.data);
  }

  [[nodiscard]] std::string propose(const InitRequest& request) const override {
    if (!request.weights.empty())
      throw InputError("--weights is for images; a network for a table starts afresh");
    Value common =
        merge(Value::Map{{"data_path", request.data.string()}, {"target", request.target}}, request.common);
    auto params = read_params<TableParams>(common, "Table");
    std::string notes;
    if (params.target == Value("")) {
      params.target = {};
      params.target = guess_target(params);
      common.set("target", params.target);
      notes += comment(fmt::format("No --target was given, so it is taken to be '{}'.", params.target));
    }
    const PreparedTable table = prepare(params, 0);
    for (const Note& note : table.notes) {
      notes += comment(note.text);
      if (note.warns) log::warn("{}", note.text);
    }
    common.set("task", table.outline.signature.task == Task::regression ? "regression" : "classification");
    std::string other_files;
    for (const auto& [split, path] : {std::pair{"val", params.val_path}, {"test", params.test_path}}) {
      common.erase(split);
      if (path.empty()) continue;
      other_files += fmt::format("    {}: {{data_path: {}}}\n", split,
                                 to_json(std::filesystem::absolute(path).string()));
    }
    std::vector<std::string> lines;
    for (const auto& [key, value] : common.as_map())
      lines.push_back(fmt::format("      {}: {}", key, to_json(value)));

    const Sizing size = size_for(table.outline);
    const int folds = default_folds(table.outline);
    return fmt::format(
        kConfig, fmt::arg("notes", notes), fmt::arg("other_files", other_files),
        fmt::arg("seconds", size.seconds), fmt::arg("common", fmt::join(lines, "\n")),
        fmt::arg("batch_size", size.batch_size), fmt::arg("width", size.width),
        fmt::arg("members", size.members), fmt::arg("bins", size.bins), fmt::arg("epochs", size.epochs),
        fmt::arg("min_epochs", size.epochs / 8), fmt::arg("metrics", metrics_for(table)),
        fmt::arg("validation", folds > 1 ? fmt::format("{} folds", folds) : "held-out rows"),
        fmt::arg("evaluator",
                 table.rows[2].empty() ? "" : "  evaluator: {type: HostEvaluator, metric: *metric}\n"));
  }
};

}  // namespace

void add_advisor(Registry& registry) {
  registry.add<Advisor, TableAdvisor>("Table", "A CSV, TSV or Parquet file.");
}

}  // namespace vega::table
