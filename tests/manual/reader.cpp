#include "tests/manual/reader.hpp"

#include "tests/manual/pages.hpp"
#include "tests/plugins/images/photos.hpp"
#include "vega/exporter.hpp"
#include "vega/yaml.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;

Model untrained(const std::string& description) {
  Model model{build_graph(factory(), yaml(description),
                          {.inputs = {{"input", DType::f32, {3, 32, 32}}}, .outputs = 20})};
  model.weights = initial_weights(model.graph, Rng(1));
  return model;
}

std::string customers() {
  std::string rows = "customer_id,months,plan,churn\n";
  for (int i = 0; i < 60; ++i)
    rows +=
        fmt::format("{},{},{},{}\n", i, i * 7 % 24, i % 2 == 0 ? "basic" : "gold", i % 3 == 0 ? "yes" : "no");
  return rows;
}

/// Made once, since the weights are large.
struct OwnFiles : Workplace {
  OwnFiles() {
    write("customers.csv", customers());
    write("new_customers.csv", customers());
    write_classes(*this / "photos", 3);
    write_photo(*this / "new-photos/a.ppm", 30, 40);
    for (const char* program : {"train.py", "time_on_board.sh"})
      fs::permissions(write(program, ""), fs::perms::owner_all);

    const Model resnet = untrained("{type: torchvision_resnet18}");
    write_safetensors(*this / "model.safetensors", {resnet.weights, {}});
    factory().create<Exporter>({"Pth", {}})->write(resnet, *this / "resnet18.pth");
    factory()
        .create<Exporter>({"Onnx", {}})
        ->write(untrained("{modules: [flat, fc], flat: {type: Flatten}, fc: {type: Linear}}"),
                *this / "resnet18.onnx");

    fs::create_directory(*this / "data");
    for (const fs::path& set : fs::directory_iterator(source_folder() / "data"))
      fs::create_symlink(set, *this / "data" / set.filename());
    fs::create_symlink("fashion-mnist", *this / "data/mnist");
    fs::create_symlink(source_folder() / "configs", *this / "configs");
    fs::create_symlink(source_folder() / "configs/algorithms/bohb.yaml", *this / "bohb.yml");
    fs::create_symlink(build_folder(), *this / "build");
  }
};

}  // namespace

Reader::Reader() {
  static const OwnFiles own;
  for (const fs::path& file : fs::directory_iterator(own.path()))
    fs::create_symlink(file, *this / file.filename());
  write("config.yaml", R"(
pipeline: [train]
train:
  pipe_step: {type: TrainPipeStep}
  dataset: {type: Synthetic, common: {shape: [3, 32, 32], classes: 3, train_size: 64}}
  model: {model_desc: {type: Mlp, hidden: [64]}})");
}

Outcome Reader::type(std::string command) const {
  for (const std::string& config : find_all(command, R"(vega (\S+\.ya?ml))"))
    command.insert(command.find(config) + config.size(), " " + scaled_down(config));
  return Process({"sh", "-c", "PATH=$PWD/build/bin:$PATH; " + command}, path()).wait();
}

std::string Reader::scaled_down(const fs::path& config) const {
  constexpr std::int64_t kSamples = 128;
  const Value whole = read_yaml(*this / config);
  Value overlay = Value::Map{{"pipeline", whole["pipeline"]}};
  // The searches are bounded by counts instead, so that a slow machine changes nothing.
  if (!whole.at_path("general.time_limit").is_null()) overlay.set_path("general.time_limit", "1h");
  for (const Value& name : whole["pipeline"].as_list()) {
    const Value& step = whole[name.as_string()];
    const auto set = [&](const std::string& key, std::int64_t count) {
      overlay.set_path(name.as_string() + "." + key, count);
    };
    if (step["dataset"]["type"] == Value("FashionMnist")) set("dataset.common.limit", kSamples);
    if (step["pipe_step"]["type"] == Value("PrunePipeStep")) set("pipe_step.samples", kSamples / 2);
    if (step["pipe_step"]["type"] == Value("SearchPipeStep")) {
      for (const auto& [key, count] : {std::pair{"random_samples", 4}, {"num_generation", 1}}) {
        const std::string path = fmt::format("search_algorithm.policy.{}", key);
        if (!step.at_path(path).is_null()) set(path, count);
      }
      const Value& algorithm = step["search_algorithm"]["type"];
      if (algorithm.is_null() || algorithm == Value("Auto")) set("search_algorithm.policy.num_sample", 2);
    } else if (!step["trainer"]["epochs"].is_null()) {
      set("trainer.epochs", 1);
    }
  }
  return write("small.json", to_json(overlay)).filename();
}

}  // namespace vega::test
