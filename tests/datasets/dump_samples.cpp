// dump_samples SECTION FOLDER: writes the first test batch of a `dataset` section to
// FOLDER/batch.safetensors.

#include <filesystem>

#include "vega/class_factory.hpp"
#include "vega/data_source.hpp"
#include "vega/yaml.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  try {
    const std::filesystem::path folder = argv[2];
    const auto factory = vega::ClassFactory::standard();
    vega::DataSource data(factory, vega::parse_yaml(argv[1], "section"), {});
    data.open(folder);
    const auto stream = data.stream(vega::Split::test, {});
    const vega::Batch* batch = stream->next();
    if (batch == nullptr) throw vega::InputError("the data has no test samples");
    vega::write_safetensors(folder / "batch.safetensors",
                            {{{"input", batch->inputs[0]}, {"target", batch->targets}}});
    fmt::print("{}\n", vega::Value::list_of(data.signature().labels));
  } catch (const vega::InputError& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
