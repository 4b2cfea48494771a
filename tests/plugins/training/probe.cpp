// training_probe OVERLAY FOLDER: trains a `Rig`, and writes into FOLDER what another framework needs to
// repeat that (the batches in their order and the first weights) and to compare with (the last weights and
// the scores).

#include <iostream>

#include "tests/plugins/training/rig.hpp"
#include "vega/model.hpp"

namespace {

void add_batches(const vega::DataSource& data, vega::Split split, const std::string& name,
                 vega::Weights& out) {
  const auto stream = data.stream(split, {});
  for (int index = 0; const vega::Batch* batch = stream->next(); ++index) {
    for (auto [part, tensor] : {std::pair{"x", batch->inputs[0]}, std::pair{"y", batch->targets}}) {
      tensor.bytes.resize(tensor.bytes.size() / tensor.shape[0] * batch->size);
      tensor.shape[0] = batch->size;
      out[fmt::format("{}.{}.{}", name, index, part)] = tensor;
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::filesystem::path folder = argv[2];
  const vega::test::Rig rig({"dataset: {common: {shuffle: false}}", argv[1]});
  vega::TensorFile batches;
  add_batches(rig.data, vega::Split::train, "train", batches.tensors);
  add_batches(rig.data, vega::Split::val, "val", batches.tensors);
  vega::write_safetensors(folder / "batches.safetensors", batches);

  vega::Trial trial = rig.trial();
  trial.weights = vega::initial_weights(rig.graph, vega::Rng(3));
  vega::write_safetensors(folder / "first.safetensors", {trial.weights});
  const auto training = rig.trainer->open(trial, {});
  vega::EpochResult result;
  while (result.epoch < trial.horizon) result = training->advance(trial.horizon);
  std::filesystem::copy_file(rig.checkpoint(result.epoch), folder / "last.safetensors");
  std::cout << '\n' << vega::to_json(vega::Value::Map(result.metrics.begin(), result.metrics.end())) << '\n';
}
