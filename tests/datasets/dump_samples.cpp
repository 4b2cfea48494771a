// dump_samples SECTION FOLDER [SPLIT SEED]: writes the first batch of a split of a `dataset` section, by
// default the test's, to FOLDER/batch.safetensors.

#include <filesystem>
#include <map>
#include <string>

#include "vega/class_factory.hpp"
#include "vega/data_source.hpp"
#include "vega/yaml.hpp"

int main(int argc, char** argv) {
  if (argc != 3 && argc != 5) return 2;
  try {
    const std::filesystem::path folder = argv[2];
    const auto factory = vega::ClassFactory::standard();
    const std::map<std::string, vega::Split> splits{
        {"train", vega::Split::train}, {"val", vega::Split::val}, {"test", vega::Split::test}};
    const vega::Split split = argc == 5 ? splits.at(argv[3]) : vega::Split::test;
    vega::DataSource data(factory, vega::parse_yaml(argv[1], "section"),
                          {.seed = argc == 5 ? std::stoull(argv[4]) : 0});
    data.open(folder);
    const auto stream = data.stream(split, {});
    const vega::Batch* batch = stream->next();
    if (batch == nullptr) throw vega::InputError("the split has no samples");
    vega::Weights tensors{{"input", batch->inputs[0]}, {"target", batch->targets}};
    if (batch->inputs.size() > 1) tensors["second_input"] = batch->inputs[1];
    vega::write_safetensors(folder / "batch.safetensors", {tensors, {}});
    fmt::print("{}\n", vega::Value::list_of(data.signature().labels));
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
