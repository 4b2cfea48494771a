#include <algorithm>
#include <cmath>

#include "pipesteps/deploy/calibration.hpp"
#include "pipesteps/deploy/classes.hpp"
#include "pipesteps/deploy/formats.hpp"
#include "pipesteps/deploy/trained.hpp"
#include "plugins/trainer/scorer.hpp"
#include "vega/exporter.hpp"
#include "vega/folding.hpp"
#include "vega/job.hpp"
#include "vega/log.hpp"
#include "vega/worker_pool.hpp"

namespace vega::deploy {
namespace {

namespace fs = std::filesystem;
using Layers = std::vector<std::string>;

/// Tries out choices of int8 layers, each by really running its ONNX file.
class Quantizer {
 public:
  Quantizer(const Trained& trained, const Value& input, const JobContext& context)
      : trained_(trained),
        context_(context),
        file_(input["file"].as_string()),
        model_(fold_for_inference({trained.graph(), trained.weights()})),
        samples_(draw_samples(trained.data(), model_.graph, input["samples"].as_int(),
                              Rng(trained.setup().recipe().seed).derive("calibration"))),
        ranges_(calibrate(*context.factory.create<Engine>({"Native", {}}), model_, samples_,
                          context.resources.threads)) {}

  [[nodiscard]] Layers layers() const {
    Layers names;
    for (const Node& node : model_.graph.nodes()) {
      if (std::holds_alternative<op::Conv>(node.op) || std::holds_alternative<op::Linear>(node.op))
        names.push_back(node.name);
    }
    return names;
  }

  [[nodiscard]] Value exporter_params(const Layers& int8) const {
    return Value::Map{{"int8_layers", Value::list_of(int8)}, {"ranges", ranges_}};
  }

  /// Overwrites the file.
  [[nodiscard]] std::unique_ptr<Session> load(const Layers& int8) const {
    context_.factory.create<Exporter>({kOnnx.exporter, exporter_params(int8)})->write(model_, file_);
    return context_.factory.create<Backend>({kOnnx.backend, {}})
        ->load(file_, model_.graph, {.threads = context_.resources.threads});
  }

  [[nodiscard]] training::Scorer scorer(const Value& metric) const {
    return {training::scoring_context(trained_.setup().context()), metric};
  }

  [[nodiscard]] Metrics score(Session& session, const Value& metric, Split split) const {
    const auto stream =
        trained_.data().stream(split, {.threads = context_.resources.threads, .keep_last = true});
    return scorer(metric).score(session, *stream, alone());
  }

  /// The layers, by how far each alone in int8 moves the outputs for the calibration samples: least first.
  /// At the deadline it gives up, and the order means nothing.
  [[nodiscard]] Layers by_harm(Clock::time_point deadline) const {
    const std::vector<float> exact = outputs({});
    std::map<std::string, double> harm;
    Layers names = layers();
    for (const std::string& name : names) {
      if (Clock::now() >= deadline) return names;
      const std::vector<float> rounded = outputs({name});
      double& sum = harm[name];
      for (std::size_t i = 0; i < exact.size(); ++i) sum += std::pow(rounded[i] - exact[i], 2);
    }
    std::ranges::stable_sort(names, {}, [&](const std::string& name) { return harm.at(name); });
    return names;
  }

  /// Of the file as it is, on one thread like every latency in the summary.
  [[nodiscard]] Metrics costs() const {
    const auto session = context_.factory.create<Backend>({kOnnx.backend, {}})->load(file_, model_.graph, {});
    return {{"onnx_ms", median_latency(*session, model_.graph)}, {"onnx_bytes", fs::file_size(file_)}};
  }

 private:
  [[nodiscard]] std::vector<float> outputs(const Layers& int8) const {
    constexpr std::int64_t kEnoughToRank = 64;
    const auto session = load(int8);
    std::vector<float> values;
    std::int64_t seen = 0;
    for (const Batch& batch : samples_) {
      std::ranges::copy(session->infer(batch)[0], std::back_inserter(values));
      seen += batch.size;
      if (seen >= kEnoughToRank) break;
    }
    return values;
  }

  const Trained& trained_;
  const JobContext& context_;
  fs::path file_;
  Model model_;
  std::vector<Batch> samples_;
  Value ranges_;
};

void add_prefixed(Metrics& all, const std::string& prefix, const Metrics& scores) {
  for (const auto& [name, score] : scores) all[prefix + name] = score;
}

/// Writes the int8 model of `recipe` to `file`, and its float weights with their quantization to `weights`.
/// `metric` and `max_loss` decide what stays in float. With `test`, its `metric` then scores the test split.
/// If int8 for all layers loses too much, and `seconds` pass before a choice holds, it gives null and no
/// file.
class QuantizeJob final : public Job {
 public:
  Value run(const Value& input, const JobContext& context) override {
    const Clock::time_point deadline = input.contains("seconds")
                                           ? seconds_after(Clock::now(), input["seconds"].as_double())
                                           : Clock::time_point::max();
    const Trained trained(context.factory, steps::Recipe::from_value(input["recipe"]),
                          input["cache"].as_string());
    const Quantizer quantizer(trained, input, context);
    const Split split = trained.data().size(Split::val) > 0 ? Split::val : Split::train;
    const Objective objective = quantizer.scorer(input["metric"]).scores().front();
    Metrics scores;
    const auto measure = [&](Session& session, const std::string& prefix) {
      add_prefixed(scores, prefix, quantizer.costs());
      if (input.contains("test"))
        add_prefixed(scores, prefix + "test_",
                     quantizer.score(session, input["test"]["metric"], Split::test));
    };

    std::unique_ptr<Session> session = quantizer.load({});
    const Metrics exact = quantizer.score(*session, input["metric"], split);
    if (split == Split::val) add_prefixed(scores, "float_", exact);
    measure(*session, "float_");

    Layers int8 = quantizer.layers();
    const std::size_t all = int8.size();
    Metrics validation;
    while (true) {
      session = quantizer.load(int8);
      validation = quantizer.score(*session, input["metric"], split);
      const double before = exact.at(objective.name);
      const double loss = (before - validation.at(objective.name)) * (objective.maximize ? 1 : -1);
      log::info("with {} of {} layers in int8, {} loses {}", int8.size(), all, objective.name, loss);
      if (int8.empty() || loss <= input["max_loss"].as_double() * std::abs(before)) break;
      if (int8.size() == all) int8 = quantizer.by_harm(deadline);
      if (Clock::now() >= deadline) {
        fs::remove(input["file"].as_string());
        return {};
      }
      // Growing steps keep the passes few in a deep network.
      int8.resize(int8.size() - std::min(int8.size(), 1 + ((all - int8.size()) / 3)));
    }
    measure(*session, "");

    TensorFile weights{trained.weights(), {{"format", "pt"}}};
    if (!int8.empty()) weights.metadata[kInt8Key] = to_json(quantizer.exporter_params(int8));
    write_safetensors(input["weights"].as_string(), weights);
    Layers in_float = quantizer.layers();
    std::erase_if(in_float, [&](const std::string& name) { return std::ranges::count(int8, name) > 0; });
    scores.insert({{"int8_layers", int8.size()}, {"float_layers", in_float.size()}});
    return Value::Map{{"metrics", to_value(split == Split::val ? validation : Metrics())},
                      {"scores", to_value(scores)},
                      {"in_float", Value::list_of(in_float)}};
  }
};

}  // namespace

void register_quantize_job(Registry& registry) {
  registry.add<Job, QuantizeJob>("Quantize", "Calibrates a model for int8, and scores it in ONNX Runtime.");
}

}  // namespace vega::deploy
