#include "datasets/labelled_images.hpp"
#include "plugins/images/decode.hpp"
#include "plugins/images/images.hpp"
#include "plugins/images/listing.hpp"
#include "plugins/images/pretrained.hpp"
#include "vega/files.hpp"

namespace vega::images {
namespace {

namespace fs = std::filesystem;

constexpr std::array kSplits{Split::train, Split::val, Split::test};
constexpr std::array kSplitKeys{"train.data_path", "val.data_path", "test.data_path"};

struct FolderParams {
  fs::path data_path;
  SplitFolders own_paths;
  bool cached = true;
  std::optional<double> cache_gb;

  void describe(Schema& s) {
    s.field("data_path", data_path, "The folder of the splits, or of the classes.").existing();
    for (std::size_t i = 0; i < kSplitKeys.size(); ++i)
      s.field(kSplitKeys.at(i), own_paths.at(i), "Another folder of the splits, or of this split's classes.")
          .existing();
    s.field("cached", cached, "Keep decoded images. Otherwise they are decoded in each epoch.");
    s.field("cache_gb", cache_gb,
            "The most gigabytes to keep. By default half of the memory or of the free disk.")
        .at_least(0);
    s.ignored({"train.cached", "val.cached", "test.cached", "n_class"});
  }
};

/// From the folders under a data path to those of the dataset's splits.
using Arrange = SplitFolders (*)(SplitFolders);

Listing list_images(const FolderParams& params, Arrange arrange) {
  const fs::path& train_root = params.data_path.empty() ? params.own_paths.front() : params.data_path;
  if (train_root.empty()) throw ParameterError("", "'data_path' is required, under 'common'");
  const char* root_key = params.data_path.empty() ? kSplitKeys.front() : "data_path";
  const char* key = root_key;
  try {
    SplitFolders folders = arrange(split_folders(train_root));
    for (std::size_t i = 0; i < folders.size(); ++i) {
      const fs::path& own = params.own_paths.at(i);
      if (own.empty()) continue;
      key = kSplitKeys.at(i);
      const SplitFolders inner = arrange(split_folders(own));
      folders.at(i) = inner.front() == own ? own : inner.at(i);
    }
    for (std::size_t i = 1; i < folders.size(); ++i) {
      for (std::size_t other = 0; other < i; ++other) {
        std::error_code absent;
        if (fs::equivalent(folders.at(i), folders.at(other), absent))
          throw InputError(Origin{}, "two splits would have the images of {}", folders.at(i).string());
      }
    }
    key = root_key;
    return Listing(folders);
  } catch (const InputError& error) {
    throw ParameterError(key, "{}", error.what());
  }
}

class FolderDataset : public ImageDataset {
 public:
  using Params = FolderParams;

  FolderDataset(const Params& params, Arrange arrange)
      : listing_(list_images(params, arrange)),
        example_(format_of(listing_.items(Split::train).front().file)),
        cache_gb_(params.cached ? params.cache_gb : 0) {}

  [[nodiscard]] Signature signature() const override {
    return {.inputs = {{"input", DType::u8, shape()}},
            .outputs = std::ssize(listing_.classes()),
            .labels = listing_.classes()};
  }
  [[nodiscard]] std::int64_t size(Split split) const override { return std::ssize(listing_.items(split)); }

  [[nodiscard]] std::vector<fs::path> files() const override {
    std::vector<fs::path> paths;
    for (const Split split : kSplits) {
      for (const Listing::Item& item : listing_.items(split)) paths.emplace_back(item.file);
    }
    return paths;
  }
  /// Renaming a folder changes labels, and no file.
  [[nodiscard]] std::string variant() const override {
    std::string counts;
    for (const Split split : kSplits) counts += to_json(Value::list_of(listing_.counts(split)));
    return checksum(counts);
  }
  [[nodiscard]] Value reader() const override {
    return Value::Map{{"type", "ImageFiles"}, {"shape", Value::list_of(shape())}};
  }

  void decode(Split split, std::int64_t index, Picture& into) const override {
    images::decode(file(split, index), into);
  }
  [[nodiscard]] std::int64_t label(Split split, std::int64_t index) const override {
    return listing_.items(split)[index].label;
  }
  [[nodiscard]] fs::path file(Split split, std::int64_t index) const override {
    return listing_.items(split)[index].file;
  }
  [[nodiscard]] std::optional<double> cache_limit() const override {
    return cache_gb_ ? std::optional(*cache_gb_ * 1e9) : std::nullopt;
  }

 protected:
  static Value sized(const char* type, Value size) {
    return Value::Map{{"type", type}, {"size", std::move(size)}};
  }

 private:
  [[nodiscard]] Shape shape() const { return {example_.channels, example_.height, example_.width}; }

  Listing listing_;
  ImageFormat example_;
  std::optional<double> cache_gb_;
};

class ClassificationDataset final : public FolderDataset {
 public:
  explicit ClassificationDataset(const Params& params)
      : FolderDataset(params, [](SplitFolders folders) { return folders; }) {}

  [[nodiscard]] DatasetDefaults defaults() const override {
    const auto square = [](const char* type, int side) { return sized(type, Value::List{side, side}); };
    const auto centred = [](Value list) { return datasets::normalized(std::move(list), {0.5}, {0.5}); };
    return {.transforms = centred(
                Value::List{square("Resize", 256), square("RandomCrop", 224), "RandomHorizontalFlip"}),
            .scoring_transforms = centred(Value().push_back(square("Resize", 224)))};
  }
};

class Imagenet final : public FolderDataset {
 public:
  /// Its `val` is what results are reported on, and its `test` has no labels.
  explicit Imagenet(const Params& params)
      : FolderDataset(params, [](SplitFolders folders) { return SplitFolders{folders[0], {}, folders[1]}; }) {
  }

  [[nodiscard]] DatasetDefaults defaults() const override {
    const Value jitter = Value::Map{
        {"type", "ColorJitter"}, {"brightness", 0.4}, {"contrast", 0.4}, {"saturation", 0.4}, {"hue", 0.2}};
    const Preprocessing usual;
    const auto centred = [&](Value list) {
      return datasets::normalized(std::move(list), usual.mean, usual.deviation);
    };
    return {
        .transforms = centred(Value::List{sized("RandomResizedCrop", 224), "RandomHorizontalFlip", jitter}),
        .scoring_transforms = centred(Value::List{sized("Resize", 256), sized("CenterCrop", 224)})};
  }
};

}  // namespace

void add_folder_datasets(Registry& registry) {
  registry.add<Dataset, ClassificationDataset>("ClassificationDataset",
                                               "Image files, in a folder for each class.", {"ImageFolder"});
  registry.add<Dataset, Imagenet>("Imagenet", "ImageNet's train and val folders; val is the test split.",
                                  {"ImageNet"});
}

}  // namespace vega::images
