#include "tests/program/pipelines.hpp"

#include <ranges>

#include "vega/files.hpp"

namespace vega::test {
namespace {

std::string first_model(const Workplace& place, const std::string& step, const std::string& id) {
  const std::vector<Value> ends = place.events("step_end", id);
  for (const Value& end : std::views::reverse(ends)) {
    if (end["step"] == Value(step)) return format_as(end["models"].as_list().at(0)["id"]);
  }
  throw std::runtime_error(step + " has not ended");
}

std::vector<CsvRow> untimed(std::vector<CsvRow> rows) {
  for (CsvRow& row : rows)
    std::erase_if(
        row, [](const auto& cell) { return cell.first == "seconds" || cell.first.ends_with("latency"); });
  return rows;
}

}  // namespace

const std::string kMainJob = R"(general: {workers: 1}
pipeline: [search, prune, train]
search:
  pipe_step: {type: SearchPipeStep}
  dataset:
    type: Synthetic
    common: {shape: [2, 8, 8], classes: 3, train_size: 200, test_size: 40, batch_size: 16}
    train: {transforms: [RandomHorizontalFlip]}
  model:
    model_desc:
      modules: [conv, rest]
      conv: {type: ConvBnRelu, C_out: 16, kernel_size: 3, stride: 2, padding: 1}
      rest: {type: Mlp, hidden: [16], dropout: 0.1}
  search_space:
    hyperparameters:
      - {key: network.conv.C_out, type: CATEGORY, range: [12, 16, 24]}
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [1e-3, 1e-1]}
  search_algorithm: {type: BOHB, policy: {total_epochs: 40, max_epochs: 9}}
  trainer: {optimizer: {type: Adam}, lr_scheduler: CosineAnnealingLR}
prune:
  pipe_step: {type: PrunePipeStep, keep_flops: 0.5}
  dataset: {ref: search.dataset}
  trainer: {ref: search.trainer, epochs: 6}
train:
  pipe_step: {type: TrainPipeStep, ranks: 2}
  dataset: {ref: search.dataset}
  trainer: {ref: search.trainer, epochs: 10}
  evaluator: {host_evaluator: {type: HostEvaluator}}
)";

const std::string kTraining = R"(pipeline: [train]
train:
  pipe_step: {type: TrainPipeStep}
  dataset:
    type: Synthetic
    common: {shape: [6], classes: 3, train_size: 100, val_size: 21, test_size: 19, batch_size: 8}
  model:
    model_desc: {type: Mlp, hidden: [9]}
  trainer:
    epochs: 4
    optimizer: {type: SGD, params: {lr: 0.05, momentum: 0.9}}
    lr_scheduler: {type: StepLR, params: {step_size: 2, gamma: 0.5}}
  evaluator: {host_evaluator: {type: HostEvaluator}}
)";

const std::string kSearch = R"(pipeline: [search]
search:
  pipe_step: {type: SearchPipeStep}
  dataset:
    type: Synthetic
    common: {shape: [6], classes: 3, train_size: 100, batch_size: 8}
  model:
    model_desc: {type: Mlp, hidden: [9]}
  search_space:
    hyperparameters:
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [1e-3, 1e-1]}
  search_algorithm: {type: RandomSearch, policy: {num_sample: 6}}
  trainer: {epochs: 2, optimizer: {type: SGD}}
)";

Words trouble(const std::string& step, const std::string& params) {
  return {"--plugin", build_folder() / "lib" / "troubles.so", "--set",
          fmt::format("{}.trainer.callbacks=[{{type: Trouble, {}}}]", step, params)};
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Weights weights_of(const Workplace& place, const std::string& step, const std::string& id) {
  return read_safetensors(place.output(step, id) / ("model_" + first_model(place, step, id) + ".safetensors"))
      .tensors;
}

Value performance_of(const Workplace& place, const std::string& step, const std::string& id) {
  return parse_json(
      read_file(place.output(step, id) / ("performance_" + first_model(place, step, id) + ".json")));
}

testing::AssertionResult same_results(const Workplace& place, const Words& steps, const std::string& id,
                                      const std::string& other_id) {
  for (const std::string& step : steps) {
    if (untimed(place.trials(step, id)) != untimed(place.trials(step, other_id))) {
      return testing::AssertionFailure() << "the trials of " << step << " differ:\n"
                                         << read_file(place.output(step, id) / "trials.csv")
                                         << read_file(place.output(step, other_id) / "trials.csv");
    }
    if (weights_of(place, step, id) != weights_of(place, step, other_id))
      return testing::AssertionFailure() << "the weights of " << step << " differ";
  }
  return testing::AssertionSuccess();
}

}  // namespace vega::test
