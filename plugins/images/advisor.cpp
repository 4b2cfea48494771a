// `vega init` for a folder of images.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "plugins/images/decode.hpp"
#include "plugins/images/images.hpp"
#include "plugins/images/listing.hpp"
#include "plugins/images/pretrained.hpp"
#include "vega/advisor.hpp"

namespace vega::images {
namespace {

/// Up to this side, an image is an icon or a scan of one object, not a photo.
constexpr int kSmallSide = 64;

/// What a few training images are like.
struct Look {
  explicit Look(const std::vector<Listing::Item>& items) {
    constexpr std::size_t kMostSeen = 24;
    const std::size_t count = std::min(kMostSeen, items.size());
    std::vector<int> sides;
    Picture picture;
    for (std::size_t i = 0; i < count; ++i) {
      decode(items[i * items.size() / count].file, picture);
      sides.push_back(std::min(picture.height, picture.width));
      const std::byte* pixel = picture.pixels.data();
      for (std::size_t at = 0; at < picture.bytes() && !coloured; at += 3)
        coloured = pixel[at] != pixel[at + 1] || pixel[at] != pixel[at + 2];
    }
    std::ranges::sort(sides);
    side = sides[count / 2];
  }
  [[nodiscard]] bool is_small() const { return side <= kSmallSide; }

  /// The median of the shorter sides.
  int side = 0;
  bool coloured = false;
};

struct Recipe {
  std::string model;
  std::string freeze;
  Preprocessing input;
  double rate = 0;
  double weight_decay = 0;
  int epochs = 0;
};

/// Few images need many passes; many need few.
int epochs_for(std::size_t images, double for_a_thousand, int least) {
  const double epochs = for_a_thousand * std::sqrt(1000 / static_cast<double>(images));
  return static_cast<int>(std::lround(std::clamp<double>(epochs, least, 3 * for_a_thousand)));
}

Recipe from_scratch(const Look& look, std::size_t images) {
  constexpr int kLeastSide = 16;
  constexpr int kPhotoSide = 128;
  const bool tiny = look.side <= kSmallSide / 2;
  const char* network = tiny              ? "{type: ResNet, depth: 18, stages: 3, base_channel: 32}"
                        : look.is_small() ? "{type: ResNet, depth: 18, base_channel: 16}"
                                          : "{type: ResNet, depth: 18, base_channel: 32, small_input: false}";
  return {
      .model = fmt::format(
          "    # Trained from scratch. Pretrained weights usually do better: vega init --weights FILE\n"
          "    model_desc: {}\n",
          network),
      .input = {.side = std::clamp(look.side, kLeastSide, kPhotoSide), .mean = {0.5}, .deviation = {0.25}},
      .rate = 0.005,
      .weight_decay = 0.1,
      .epochs = epochs_for(images, 60, 15)};
}

/// Adam moves every weight by about the rate, and batch norm makes only the relative move count. Published
/// weights differ much in size, by how they were trained.
double rate_for(double weight_size) { return std::clamp(weight_size / 80, 3e-4, 3e-3); }

Recipe fine_tuning(const Pretrained& network, const InitRequest& request, const Look& look,
                   std::size_t images) {
  // These networks shrink an image 32 times, so a small one is enlarged, but more would only cost time.
  constexpr int kSideForSmall = 128;
  Recipe recipe{
      .model = fmt::format(
          "    model_desc: {}\n    pretrained_model_file: {}\n    head: {}  # drawn anew for your classes\n",
          network.description, to_json(request.weights.string()), network.head),
      .freeze =
          fmt::format("    freeze: [{}]  # with all before it; true trains the head alone, and is fastest\n",
                      network.early_layers),
      .input = network.preprocessing,
      .rate = rate_for(network.weight_size),
      .weight_decay = 0.05,
      .epochs = epochs_for(images, look.is_small() ? 12 : 5, 3)};
  if (look.is_small()) recipe.input.side = std::min(recipe.input.side, kSideForSmall);
  return recipe;
}

std::string transforms(const Preprocessing& input, const Look& look) {
  const auto line = [](const std::string& entry) { return fmt::format("        - {}\n", entry); };
  const auto resize = [&](const std::string& size) {
    return line(fmt::format("{{type: Resize, size: {}, interpolation: {}}}", size, input.interpolation));
  };
  const std::string ending = line("ToTensor") + line(fmt::format("{{type: Normalize, mean: {}, std: {}}}",
                                                                 input.mean, input.deviation));
  std::string training;
  std::string scoring;
  if (look.is_small()) {
    scoring = resize(fmt::format("[{0}, {0}]", input.side));
    training = scoring + line(fmt::format("{{type: RandomCrop, size: {}, padding: {}, padding_mode: edge}}",
                                          input.side, input.side / 12));
  } else {
    scoring = resize(std::to_string(static_cast<int>(input.side / input.crop))) +
              line(fmt::format("{{type: CenterCrop, size: {}}}", input.side));
    training = line(fmt::format("{{type: RandomResizedCrop, size: {}, scale: [0.4, 1], interpolation: {}}}",
                                input.side, input.interpolation));
  }
  // Grey images are often of writing, which a mirror changes.
  training += look.coloured
                  ? line("RandomHorizontalFlip  # remove it if a mirror can change the class")
                  : "        # - RandomHorizontalFlip  # add it if a mirror cannot change the class\n";
  return fmt::format(
      "    train:\n      transforms:\n{0}{2}    test:\n      transforms:  # also for validation and "
      "prediction\n{1}{2}",
      training, scoring, ending);
}

std::string metric_for(std::vector<std::int64_t> counts) {
  constexpr std::int64_t kRareRatio = 4;
  std::erase(counts, 0);
  const auto [rarest, commonest] = std::ranges::minmax(counts);
  if (commonest <= kRareRatio * rarest) return "{type: accuracy, params: {topk: [1]}}";
  return counts.size() == 2 ? "[auc, accuracy]" : "[balanced_accuracy, accuracy]";
}

class ImageAdvisor final : public Advisor {
 public:
  explicit ImageAdvisor(const Context& context) : factory_(context.factory) {}

  [[nodiscard]] bool recognises(const InitRequest& request) const override {
    return std::filesystem::is_directory(request.data);
  }

  [[nodiscard]] std::string propose(const InitRequest& request) const override {
    if (!request.target.empty())
      throw InputError("--target is for tables; an image's class is the name of its folder");
    const Listing listing(split_folders(request.data));
    const auto count = [&](Split split) { return listing.items(split).size(); };
    const Look look(listing.items(Split::train));
    const Recipe recipe = request.weights.empty() ? from_scratch(look, count(Split::train))
                                                  : fine_tuning(recognise(factory_, request.weights), request,
                                                                look, count(Split::train));
    const std::string metric = metric_for(listing.counts(Split::train));

    std::string common =
        fmt::format("      data_path: {}\n      batch_size: 32\n", to_json(request.data.string()));
    for (const auto& [key, value] : request.common.as_map())
      common += fmt::format("      {}: {}\n", key, to_json(value));
    std::string evaluator;
    if (count(Split::test) > 0) {
      evaluator = fmt::format(
          "  evaluator:  # scores the test images once, at the end\n    type: Evaluator\n"
          "    host_evaluator: {{type: HostEvaluator, metric: {}}}\n",
          metric);
      if (count(Split::val) == 0)
        common += "      train_portion: 1  # nothing is being chosen, so no image is held out\n";
    } else if (count(Split::val) == 0) {
      common += "      train_portion: 0.9  # the rest gives the score\n";
    }

    return fmt::format(
        R"(# {} training, {} validation and {} test images in {} classes; {}, about {} pixels on the shorter side.
pipeline: [train]

train:
  pipe_step:
    type: TrainPipeStep
  dataset:
    type: ClassificationDataset
    common:
{}{}  model:
{}  trainer:
    epochs: {}  # more usually gain a little
{}    optimizer: {{type: AdamW, params: {{lr: {:.2g}, weight_decay: {}}}}}
    lr_scheduler: {{type: OneCycleLR, params: {{pct_start: 0.15}}}}
    loss: {{type: CrossEntropyLoss, params: {{label_smoothing: 0.1}}}}
    metric: {}
{})",
        count(Split::train), count(Split::val), count(Split::test), listing.classes().size(),
        look.coloured ? "in colour" : "grey", look.side, common, transforms(recipe.input, look), recipe.model,
        recipe.epochs, recipe.freeze, recipe.rate, recipe.weight_decay, metric, evaluator);
  }

 private:
  const ClassFactory& factory_;
};

}  // namespace

void add_advisor(Registry& registry) {
  registry.add<Advisor, ImageAdvisor>("Images", "For a folder with a folder of images for each class.");
}

}  // namespace vega::images
