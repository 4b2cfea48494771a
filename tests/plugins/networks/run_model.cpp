// run_model DESCRIPTION FOLDER [WEIGHTS]: builds the model for the channels-last images (`input`) in
// FOLDER/given.safetensors and the weights there or in WEIGHTS, and writes FOLDER/output.safetensors and
// FOLDER/model.pth.

#include <algorithm>

#include "vega/class_factory.hpp"
#include "vega/engine.hpp"
#include "vega/exporter.hpp"
#include "vega/weights_file.hpp"
#include "vega/yaml.hpp"

namespace vega {
namespace {

void run(const std::string& text, const std::filesystem::path& folder, const char* weights_file) {
  const ClassFactory factory = ClassFactory::standard();
  const Weights given = read_safetensors(folder / "given.safetensors").tensors;
  const Tensor& input = given.at("input");
  const Signature signature{
      .inputs = {{"image", DType::f32, {input.shape[3], input.shape[1], input.shape[2]}}}};
  const Value description = parse_yaml(text, "description");
  const Graph full = build_graph(factory, description, signature);
  const Weights weights = weights_file == nullptr ? given : read_weights(factory, weights_file);
  const Model model =
      apply_arch_params({full, fit_weights(factory, full, weights, "given")}, description["_arch_params"]);
  factory.create<Exporter>(ClassSpec::flat("Pth"))->write(model, folder / "model.pth");

  const Batch batch{.size = input.shape[0], .inputs = {input}};
  const auto plan = factory.create<Engine>(ClassSpec::flat("Native"))
                        ->compile(model.graph, {.batch_size = batch.size, .training = false});
  const WeightLayout layout(model.graph);
  layout.pack(model.weights, true, plan->parameters());
  layout.pack(model.weights, false, plan->statistics());
  plan->prepare_inference();
  const std::span<const float> values = plan->infer(batch).front();
  Tensor output(DType::f32, {batch.size, std::ssize(values) / batch.size});
  std::ranges::copy(values, output.as<float>().begin());
  write_safetensors(folder / "output.safetensors",
                    {{{"output", output}},
                     {{"parameters", std::to_string(model.graph.parameter_count())},
                      {"multiply_accumulates", std::to_string(model.graph.multiply_accumulates())}}});
}

}  // namespace
}  // namespace vega

int main(int count, char** arguments) {
  if (count != 3 && count != 4) return 2;
  try {
    vega::run(arguments[1], arguments[2], arguments[3]);
  } catch (const vega::InputError& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
