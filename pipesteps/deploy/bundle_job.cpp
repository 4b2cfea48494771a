#include <algorithm>

#include "pipesteps/deploy/archive.hpp"
#include "pipesteps/deploy/classes.hpp"
#include "pipesteps/deploy/formats.hpp"
#include "pipesteps/deploy/samples.hpp"
#include "pipesteps/deploy/trained.hpp"
#include "vega/bundle.hpp"
#include "vega/exporter.hpp"
#include "vega/job.hpp"

namespace vega::deploy {
namespace {

/// Writes the bundle of `recipe` into the empty `folder`, in these `formats` and with ONNX's `opset`, and
/// packs it into `archive` if that is given.
class BundleJob final : public Job {
 public:
  Value run(const Value& input, const JobContext& context) override {
    const ClassFactory& factory = context.factory;
    const Trained trained(factory, steps::Recipe::from_value(input["recipe"]), input["cache"].as_string());
    const Model model{trained.graph(), trained.weights()};
    const Value int8 = trained.int8();
    const SessionOptions options{.batch_size = Samples::kCount};
    Bundle bundle{input["folder"].as_string(), model.graph, trained.data().signature(),
                  trained.data().input_recipe()};
    Samples samples(
        model.graph, bundle.signature,
        *make_session(*factory.create<Engine>({"Native", {}}), model.graph, model.weights, options));

    for (const Value& name : input["formats"].as_list()) {
      Format format = format_named(factory, name);
      const bool quantized = format.name == kOnnx.name && !int8.is_null();
      if (format.exporter.empty()) {
        write_safetensors(bundle.folder / format.file, {model.weights, {{"format", "pt"}}});
      } else {
        const Value params = format.name == kOnnx.name ? Value(int8).set("opset", input["opset"]) : Value();
        const auto exporter = factory.create<Exporter>({format.exporter, params});
        if (format.file.empty()) format.file = "model." + format.exporter + exporter->extension();
        exporter->write(model, bundle.folder / format.file);
      }
      if (format.backend.empty()) continue;
      const auto backend = factory.create<Backend>({format.backend, {}});
      const auto session = backend->load(bundle.folder / format.file, model.graph, options);
      // The int8 model has been scored on real data instead, and is the one to predict with.
      if (quantized) {
        samples.record(*session, "int8_");
      } else {
        samples.check(*session, format.file);
      }
      bundle.formats.insert(
          quantized ? bundle.formats.begin() : bundle.formats.end(),
          {format.name, format.file, format.backend, backend->library(), quantized ? "int8" : "float32"});
    }
    samples.write(bundle.folder / "samples.safetensors");
    bundle.write(factory);
    static_cast<void>(Bundle::read(factory, bundle.folder));
    if (!input["archive"].is_null()) write_archive(bundle.folder, input["archive"].as_string());
    return {};
  }
};

}  // namespace

void register_bundle_job(Registry& registry) {
  registry.add<Job, BundleJob>("WriteBundle", "Writes a model's bundle, and reloads and checks each format.");
}

}  // namespace vega::deploy
