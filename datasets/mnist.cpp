#include <algorithm>

#include "datasets/data_folder.hpp"
#include "datasets/datasets.hpp"
#include "datasets/idx_file.hpp"
#include "datasets/labelled_images.hpp"
#include "datasets/record_reader.hpp"
#include "vega/dataset.hpp"

namespace vega::datasets {
namespace {

constexpr std::int64_t kClasses = 10;

using Places = std::vector<std::string>;

/// torchvision names a folder after the class, which Vega spells in its own way.
Places places_for(const std::string& torchvision_name, const std::string& vega_name) {
  return {"", torchvision_name + "/raw", vega_name + "/raw", "raw"};
}

std::vector<std::string> names_for(const std::string& stem, int dimensions) {
  std::vector<std::string> names;
  // Some unpackers and mirrors write a dot for the dash.
  for (const char joint : {'-', '.'}) {
    for (const char* ending : {"", ".gz"})
      names.push_back(fmt::format("{}{}idx{}-ubyte{}", stem, joint, dimensions, ending));
  }
  return names;
}

IdxFile open_idx(const DataFolder& folder, const Places& places, const std::string& stem, int dimensions) {
  const std::filesystem::path file = folder.get(places, names_for(stem, dimensions));
  return folder.blame([&] { return IdxFile(file, dimensions); });
}

/// The images and labels of one split.
struct IdxPair {
  IdxPair(const DataFolder& folder, const Places& places, const std::string& prefix)
      : images(open_idx(folder, places, prefix + "-images", 3)),
        labels(open_idx(folder, places, prefix + "-labels", 1)) {
    if (images.shape()[0] == labels.shape()[0]) return;
    folder.refuse(fmt::format("{} has {} images, but {} has {} labels", images.path().string(),
                              images.shape()[0], labels.path().string(), labels.shape()[0]));
  }
  [[nodiscard]] Shape image_shape() const { return {1, images.shape()[1], images.shape()[2]}; }

  IdxFile images;
  IdxFile labels;
  std::vector<std::uint8_t> pixels;
  std::vector<std::uint8_t> classes;
};

class IdxDataset : public Dataset {
 public:
  using Params = FolderParams;

  IdxDataset(const Params& params, const Places& places, std::vector<std::string> names)
      : train_(params.folder(Split::train), places, "train"),
        test_(params.folder(Split::test), places, "t10k"),
        places_(places),
        names_(std::move(names)) {
    if (train_.image_shape() == test_.image_shape()) return;
    params.folder(Split::test)
        .refuse(fmt::format("{} has images of {}, but those for training are {}",
                            test_.images.path().string(), to_string(test_.image_shape()),
                            to_string(train_.image_shape())));
  }

  [[nodiscard]] Signature signature() const override {
    return {.inputs = {{"input", DType::u8, train_.image_shape()}}, .outputs = kClasses, .labels = names_};
  }
  [[nodiscard]] std::int64_t size(Split split) const override {
    return split == Split::val ? 0 : pair(split).labels.shape()[0];
  }
  [[nodiscard]] std::vector<std::filesystem::path> files() const override {
    return {train_.images.path(), train_.labels.path(), test_.images.path(), test_.labels.path()};
  }
  [[nodiscard]] Value reader() const override {
    return record_reader("idx", train_.image_shape(), places_, names_for("t10k-images", 3));
  }

  void load() override {
    for (IdxPair* part : {&train_, &test_}) {
      part->classes = part->labels.read();
      part->pixels = part->images.read();
    }
  }

  void read(Split split, std::int64_t index, const Sample& sample) const override {
    const IdxPair& part = pair(split);
    const auto image = sample.input<std::uint8_t>();
    std::copy_n(part.pixels.data() + (index * image.size()), image.size(), image.data());
    sample.set_label(checked_label(part.classes[index], kClasses, part.labels.path(), index));
  }

 protected:
  static Value slight_affine() {
    return Value::Map{{"type", "RandomAffine"},
                      {"degrees", 15},
                      {"translate", Value::List{0.1, 0.1}},
                      {"scale", Value::List{0.9, 1.1}},
                      {"shear", 0.1}};
  }

 private:
  [[nodiscard]] const IdxPair& pair(Split split) const { return split == Split::train ? train_ : test_; }

  IdxPair train_;
  IdxPair test_;
  Places places_;
  std::vector<std::string> names_;
};

class Mnist final : public IdxDataset {
 public:
  explicit Mnist(const Params& params)
      : IdxDataset(params, places_for("MNIST", "Mnist"), {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}) {
  }

  [[nodiscard]] DatasetDefaults defaults() const override {
    return {.transforms = normalized(Value().push_back(slight_affine()), {0.13066052}, {0.30810780})};
  }
};

class FashionMnist final : public IdxDataset {
 public:
  explicit FashionMnist(const Params& params)
      : IdxDataset(params, places_for("FashionMNIST", "FashionMnist"),
                   {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker",
                    "Bag", "Ankle boot"}) {}

  [[nodiscard]] DatasetDefaults defaults() const override {
    return {.transforms =
                normalized(Value::List{slight_affine(), "RandomVerticalFlip"}, {0.28604063}, {0.35302426})};
  }
};

}  // namespace

void add_mnist(Registry& registry) {
  registry.add<Dataset, Mnist>("Mnist", "Handwritten digits, from IDX files.", {"MNIST"});
  registry.add<Dataset, FashionMnist>("FashionMnist", "Pictures of clothes, from IDX files.",
                                      {"FashionMNIST"});
}

}  // namespace vega::datasets
