#include "pipesteps/assessment/diagnose_job.hpp"

#include <algorithm>

#include "pipesteps/assessment/columns.hpp"
#include "pipesteps/assessment/tally.hpp"
#include "pipesteps/support/setup.hpp"
#include "vega/backend.hpp"
#include "vega/job.hpp"

namespace vega::assessment {
namespace {

// Every run pays for this job, so its work is bounded: in multiply-accumulates, and in samples.
constexpr std::int64_t kScoringBudget = 100'000'000'000;
constexpr std::int64_t kFewestScored = 200;
constexpr std::int64_t kMostScored = 100'000;
constexpr std::int64_t kShufflingBudget = 20'000'000'000;
constexpr std::int64_t kFewestShuffled = 100;
constexpr std::int64_t kMostShuffled = 2000;
constexpr std::int64_t kMostShuffles = 5;

/// Batches that hold `count` samples of a split, evenly spread, since a split may be sorted by class.
void visit_samples(const DataSource& data, Split split, std::int64_t count, int threads,
                   const std::function<void(Batch&)>& visit) {
  const std::int64_t size = data.size(split);
  const auto stream = data.stream(split, {.threads = threads});
  while (Batch* batch = stream->next()) {
    std::int64_t kept = 0;
    for (std::int64_t row = 0; row < batch->size; ++row) {
      if (batch->samples[row] * count % size >= count) continue;
      if (kept < row) {
        for (Tensor& input : batch->inputs) std::ranges::copy(input.row(row), input.row(kept).begin());
        std::ranges::copy(batch->targets.row(row), batch->targets.row(kept).begin());
      }
      ++kept;
    }
    batch->size = kept;
    if (kept > 0) visit(*batch);
  }
}

std::unique_ptr<Session> open_session(const steps::Setup& setup, Split split, const Value& onnx_file,
                                      const JobContext& context) {
  const DataSource& data = *setup.context().data;
  const Graph& graph = *setup.context().graph;
  const SessionOptions options{std::min(data.batch_size(split), data.size(split)), context.resources.threads};
  if (!onnx_file.is_null())
    return context.factory.create<Backend>({"OnnxRuntime", {}})->load(onnx_file.as_string(), graph, options);
  return make_session(*context.factory.create<Engine>({"Native", {}}), graph, setup.starting_weights(),
                      options);
}

class Diagnosis {
 public:
  Diagnosis(const steps::Setup& setup, Split split, const Value& onnx_file, const JobContext& context)
      : data_(*setup.context().data),
        graph_(*setup.context().graph),
        split_(split),
        threads_(context.resources.threads),
        session_(open_session(setup, split, onnx_file, context)) {}

  Value score() {
    const auto tally = Tally::make(data_.signature());
    const auto training = data_.stream(Split::train, {.with_inputs = false, .keep_last = true});
    while (const Batch* batch = training->next()) tally->learn(*batch);
    const std::int64_t count =
        std::min(data_.size(split_), std::clamp(affordable(kScoringBudget), kFewestScored, kMostScored));
    visit_samples(data_, split_, count, threads_, [&](Batch& batch) { infer(batch, *tally); });
    return tally->describe().set("samples", count).set("split_size", data_.size(split_));
  }

  /// How much the error rises when a column's cells are shuffled among the rows.
  Value weigh_columns() {
    const std::vector<Column> columns = columns_of(data_);
    const std::int64_t passes = affordable(kShufflingBudget) / std::max<std::int64_t>(1, std::ssize(columns));
    if (columns.empty() || passes < kFewestShuffled) return {};
    const std::int64_t count = std::min({data_.size(split_), passes, kMostShuffled});
    const std::int64_t shuffles = std::min(kMostShuffles, std::min(passes, kMostShuffled) / count);
    std::vector<Batch> batches;
    visit_samples(data_, split_, count, threads_, [&](const Batch& batch) { batches.push_back(batch); });

    const double intact = error_of(batches);
    Rng rng(0);
    Value::List weighed;
    for (const Column& column : columns) {
      const std::vector<std::span<std::byte>> cells = cells_of(column, batches);
      std::vector<std::vector<std::byte>> original;
      original.reserve(cells.size());
      for (const auto cell : cells) original.emplace_back(cell.begin(), cell.end());
      const auto fill = [&](const auto& contents) {
        for (std::size_t i = 0; i < cells.size(); ++i) std::ranges::copy(contents[i], cells[i].begin());
      };
      auto shuffled = original;
      double rise = 0;
      for (std::int64_t pass = 0; pass < shuffles; ++pass) {
        rng.shuffle(shuffled);
        fill(shuffled);
        rise += (error_of(batches) - intact) / static_cast<double>(shuffles);
      }
      fill(original);
      weighed.emplace_back(Value::Map{{"name", column.name}, {"importance", rise}});
    }
    return weighed;
  }

 private:
  [[nodiscard]] std::int64_t affordable(std::int64_t budget) const {
    // A tiny model's pass costs more than its arithmetic.
    constexpr std::int64_t kOverhead = 20'000;
    return budget / (graph_.multiply_accumulates() + kOverhead);
  }

  static std::vector<std::span<std::byte>> cells_of(const Column& column, std::vector<Batch>& batches) {
    std::vector<std::span<std::byte>> cells;
    for (Batch& batch : batches) {
      Tensor& input = batch.inputs[column.input];
      const std::size_t size = size_of(input.dtype);
      for (std::int64_t row = 0; row < batch.size; ++row)
        cells.push_back(input.row(row).subspan(column.first * size, column.width * size));
    }
    return cells;
  }

  void infer(const Batch& batch, Tally& tally) {
    const std::int64_t width = element_count(graph_.node(graph_.outputs().front()).shape);
    tally.add(session_->infer(batch).front().first(batch.size * width), batch);
  }

  double error_of(const std::vector<Batch>& batches) {
    const auto tally = Tally::make(data_.signature());
    for (const Batch& batch : batches) infer(batch, *tally);
    return tally->error();
  }

  const DataSource& data_;
  const Graph& graph_;
  Split split_;
  int threads_;
  std::unique_ptr<Session> session_;
};

/// Looks at the model of `recipe` on the `test` split, or else on the validation split. Gives null if that is
/// empty. With an `onnx_file`, it runs that instead of the weights.
class DiagnoseJob final : public Job {
 public:
  Value run(const Value& input, const JobContext& context) override {
    const steps::Setup setup(context.factory, steps::Recipe::from_value(input["recipe"]),
                             input["cache"].as_string(), /*with_trainer=*/false);
    const Split split = input["test"].as_bool() ? Split::test : Split::val;
    if (setup.context().data->size(split) == 0) return {};
    Diagnosis diagnosis(setup, split, input["onnx_file"], context);
    Value result = diagnosis.score();
    return result.set("split", split == Split::test ? "test" : "validation")
        .set("columns", diagnosis.weigh_columns());
  }
};

}  // namespace

void register_diagnose_job(Registry& registry) {
  registry.add<Job, DiagnoseJob>("Diagnose", "Finds where a trained model errs, and which columns it needs.");
}

}  // namespace vega::assessment
