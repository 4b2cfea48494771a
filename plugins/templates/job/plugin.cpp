#include "vega/files.hpp"
#include "vega/job.hpp"
#include "vega/log.hpp"
#include "vega/pipe_step.hpp"

namespace {

/// Counts the training samples of each class.
class CountClasses final : public vega::Job {
 public:
  vega::Value run(const vega::Value& input, const vega::JobContext& context) override {
    const std::filesystem::path cache = input["cache"].as_string();
    vega::DataSource data(context.factory, input["dataset"],
                          {.seed = static_cast<std::uint64_t>(input["seed"].as_int()), .cache = cache});
    data.open(cache, context.resources.threads);
    std::vector<std::int64_t> counts(data.signature().outputs);
    const auto stream = data.stream(vega::Split::train, {.with_inputs = false, .keep_last = true});
    while (const vega::Batch* batch = stream->next()) {
      for (const std::int64_t label : batch->targets.as<std::int64_t>().first(batch->size)) ++counts[label];
    }
    return vega::Value::list_of(counts);
  }
};

/// Sends the job, and writes its result.
class ClassBalanceStep final : public vega::PipeStep {
 public:
  explicit ClassBalanceStep(const Context& step) : step_(step) {}

  [[nodiscard]] vega::StepPlan plan() const override {
    const vega::Value& dataset = step_.config[step_.name].required("dataset");
    if (vega::DataSource(step_.factory, dataset, {}).signature().task != vega::Task::classification)
      throw vega::InputError(dataset.origin(), "this data has no classes to count");
    return {.trials = 0, .epochs = 0, .datasets = {dataset}, .identity = step_.config[step_.name]};
  }

  vega::StepResult run(vega::StepRun& run) override {
    const vega::Value input = vega::Value::Map{{"dataset", step_.section("dataset")},
                                               {"seed", step_.settings.seed},
                                               {"cache", step_.task.cache().string()}};
    const vega::Value counts =
        run.workers.call({.type = "MyClass", .input = input, .log = step_.task.log(step_.name, "worker", 0)});
    vega::log::info("{}: samples of each class: {}", step_.name, counts);
    vega::write_file(step_.task.output() / step_.name / "class_counts.json", vega::to_json(counts));
    return {};
  }

 private:
  const Context& step_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Job, CountClasses>("MyClass", "Counts the training samples of each class.");
  registry.add<vega::PipeStep, ClassBalanceStep>("MyClass", "Writes class_counts.json for its dataset.");
}
