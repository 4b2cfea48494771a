#include "plugins/trainer/checkpoint.hpp"

#include <algorithm>
#include <charconv>

#include "vega/engine.hpp"
#include "vega/files.hpp"
#include "vega/model.hpp"
#include "vega/schema.hpp"

namespace vega::training {
namespace {

namespace fs = std::filesystem;

/// Format 1 is the same without unaveraged weights.
constexpr int kVersion = 2;
constexpr const char* kMetadataKey = "vega.checkpoint";
constexpr std::string_view kStatePrefix = "__optimizer__.";
constexpr std::string_view kUnaveragedPrefix = "__unaveraged__.";
constexpr std::string_view kFilePrefix = "checkpoint_";

std::string file_name(int epoch) { return fmt::format("{}{}.safetensors", kFilePrefix, epoch); }

/// Changes with the order of the weights, on which the flat state depends.
std::string layout_of(const Graph& graph) {
  std::string names;
  for (const Node& node : graph.nodes()) {
    for (const WeightSpec& spec : node.weights) (names += spec.name) += '\n';
  }
  return checksum(names);
}

std::string prefix_of(int fold) { return fold == 0 ? "" : fmt::format("__fold{}__.", fold); }

Checkpoint parse(TensorFile content, const Graph* graph, const std::string& prefix) {
  if (!content.metadata.contains(prefix + kMetadataKey))
    throw InputError("it is not a checkpoint of vega's trainer");
  const Value facts = parse_json(content.metadata[prefix + kMetadataKey]);
  if (facts["version"] != Value(kVersion) && facts["version"] != Value(1)) {
    throw InputError(
        fmt::format("its format is {}, and this vega reads up to {}", facts["version"], kVersion));
  }
  Checkpoint checkpoint{.epoch = Codec<int>::read(facts.required("epoch")),
                        .optimizer = facts.required("optimizer").as_string(),
                        .optimizer_steps = facts.required("optimizer_steps").as_int(),
                        .callbacks = facts["callbacks"].as_list()};
  if (checkpoint.epoch < 0 || checkpoint.optimizer_steps < 0) throw InputError("its counts are negative");
  for (auto& [full_name, tensor] : content.tensors) {
    if (!full_name.starts_with(prefix)) continue;
    const std::string name = full_name.substr(prefix.size());
    if (name.starts_with(kStatePrefix)) {
      checkpoint.optimizer_state[name.substr(kStatePrefix.size())] = std::move(tensor);
    } else if (name.starts_with(kUnaveragedPrefix)) {
      checkpoint.unaveraged[name.substr(kUnaveragedPrefix.size())] = std::move(tensor);
    } else {
      checkpoint.weights[name] = std::move(tensor);
    }
  }
  if (graph == nullptr) return checkpoint;

  checkpoint.weights = select_weights(*graph, std::move(checkpoint.weights), "the checkpoint");
  if (!checkpoint.unaveraged.empty())
    checkpoint.unaveraged = select_weights(*graph, std::move(checkpoint.unaveraged), "the checkpoint");
  if (facts["layout"] != Value(layout_of(*graph))) throw InputError("it is of a model with other layers");
  const Shape flat{static_cast<std::int64_t>(WeightLayout(*graph).parameter_size())};
  for (const auto& [name, tensor] : checkpoint.optimizer_state) {
    if (tensor.dtype != DType::f32 || tensor.shape != flat) {
      throw InputError(fmt::format("its {} does not fit the model", name));
    }
  }
  return checkpoint;
}

}  // namespace

bool Checkpoint::suits(const std::string& name, const std::vector<Optimizer::Slot>& slots) const {
  return name == optimizer &&
         std::ranges::all_of(slots, [&](const auto& slot) { return optimizer_state.contains(slot.name); });
}

std::string write_checkpoint(const fs::path& folder, const Graph& graph, std::span<Checkpoint> folds) {
  TensorFile content;
  for (int fold = 0; fold < std::ssize(folds); ++fold) {
    Checkpoint& checkpoint = folds[fold];
    const std::string prefix = prefix_of(fold);
    const auto take = [&](Weights& tensors, std::string_view kind) {
      for (auto& [name, tensor] : tensors)
        content.tensors[fmt::format("{}{}{}", prefix, kind, name)] = std::move(tensor);
    };
    take(checkpoint.weights, "");
    take(checkpoint.unaveraged, kUnaveragedPrefix);
    take(checkpoint.optimizer_state, kStatePrefix);
    content.metadata[prefix + kMetadataKey] =
        to_json(Value::Map{{"version", kVersion},
                           {"epoch", checkpoint.epoch},
                           {"layout", layout_of(graph)},
                           {"optimizer", checkpoint.optimizer},
                           {"optimizer_steps", checkpoint.optimizer_steps},
                           {"callbacks", checkpoint.callbacks}});
  }
  std::string name = file_name(folds.front().epoch);
  write_safetensors(folder / name, content);
  return name;
}

Checkpoint read_checkpoint(const fs::path& file, const Graph* graph, int fold) {
  TensorFile content = read_safetensors(file);
  try {
    return parse(std::move(content), graph, prefix_of(fold));
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot go on from {}: {}", file.string(), error.what()));
  }
}

fs::path find_checkpoint(const fs::path& path) {
  if (!fs::is_directory(path)) return path;
  int newest = -1;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kFilePrefix)) continue;
    int epoch = -1;
    std::from_chars(name.data() + kFilePrefix.size(), name.data() + name.size(), epoch);
    if (name == file_name(epoch)) newest = std::max(newest, epoch);
  }
  if (newest < 0)
    throw InputError(fmt::format("{} holds no {}<epoch>.safetensors", path.string(), kFilePrefix));
  return path / file_name(newest);
}

}  // namespace vega::training
