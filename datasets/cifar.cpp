#include <algorithm>
#include <deque>

#include "datasets/cifar_file.hpp"
#include "datasets/class_names.hpp"
#include "datasets/data_folder.hpp"
#include "datasets/datasets.hpp"
#include "datasets/labelled_images.hpp"
#include "datasets/record_reader.hpp"
#include "vega/dataset.hpp"

namespace vega::datasets {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

/// The files of the binary edition are named as those of the Python edition, with `.bin` added.
Names both_editions(const std::string& stem) { return {stem + ".bin", stem}; }

struct Collection {
  Names places;
  std::string test_file;
  std::string listed_names;
  std::string pickled_names;
  bool fine_labels;
  std::int64_t classes;
  std::vector<double> mean;
  std::vector<double> deviation;
};

const Collection kCifar10{.places = {"cifar-10-batches-bin", "cifar-10-batches-py", ""},
                          .test_file = "test_batch",
                          .listed_names = "batches.meta.txt",
                          .pickled_names = "batches.meta",
                          .fine_labels = false,
                          .classes = 10,
                          .mean = {0.49139968, 0.48215827, 0.44653124},
                          .deviation = {0.24703233, 0.24348505, 0.26158768}};

const Collection kCifar100{.places = {"cifar-100-binary", "cifar-100-python", ""},
                           .test_file = "test",
                           .listed_names = "fine_label_names.txt",
                           .pickled_names = "meta",
                           .fine_labels = true,
                           .classes = 100,
                           .mean = {0.50707519, 0.48654887, 0.44091785},
                           .deviation = {0.26733428, 0.25643846, 0.27615049}};

/// `data_batch_1` and all that follow it in the same folder and edition. A gap is an error.
std::vector<fs::path> numbered_batches(const DataFolder& folder, const Names& places) {
  constexpr std::string_view kStem = "data_batch_";
  const fs::path first = folder.get(places, both_editions(fmt::format("{}1", kStem)));
  std::vector<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(first.parent_path())) {
    const std::string stem = file.stem();
    if (file.extension() != first.extension() || !stem.starts_with(kStem) || stem.size() == kStem.size() ||
        stem.find_first_not_of("0123456789", kStem.size()) != std::string::npos)
      continue;
    const std::string name = fmt::format("{}{}{}", kStem, files.size() + 1, first.extension().string());
    files.push_back(first.parent_path() / name);
    if (!fs::exists(files.back()))
      folder.refuse(fmt::format("cannot find {} in {}", name, first.parent_path().string()));
  }
  return files;
}

template <const Collection& Set>
class Cifar final : public Dataset {
 public:
  using Params = FolderParams;

  explicit Cifar(const Params& params) {
    const DataFolder folder = params.folder(Split::train);
    const DataFolder test_folder = params.folder(Split::test);
    const std::vector<fs::path> train_files =
        Set.fine_labels ? std::vector{folder.get(Set.places, both_editions("train"))}
                        : numbered_batches(folder, Set.places);
    const fs::path test_file = test_folder.get(Set.places, both_editions(Set.test_file));
    const std::optional<fs::path> names = folder.find(Set.places, {Set.listed_names, Set.pickled_names});
    folder.blame([&] {
      for (const fs::path& file : train_files) train_.emplace_back(file, Set.fine_labels);
      if (!names) return;
      names_ = names->filename() == Set.listed_names
                   ? read_class_names(*names, Set.classes)
                   : read_pickled_names(*names, Set.fine_labels, Set.classes);
    });
    test_folder.blame([&] { test_.emplace_back(test_file, Set.fine_labels); });
  }

  [[nodiscard]] Signature signature() const override {
    return {.inputs = {{"input", DType::u8, {3, kCifarSide, kCifarSide}}},
            .outputs = Set.classes,
            .labels = names_};
  }

  [[nodiscard]] std::int64_t size(Split split) const override {
    std::int64_t count = 0;
    for (const CifarFile& part : parts(split)) count += part.size();
    return split == Split::val ? 0 : count;
  }

  [[nodiscard]] std::vector<fs::path> files() const override {
    std::vector<fs::path> paths{test_.front().path()};
    for (const CifarFile& part : train_) paths.push_back(part.path());
    return paths;
  }

  [[nodiscard]] DatasetDefaults defaults() const override {
    const Value crop = Value::Map{{"type", "RandomCrop"}, {"size", kCifarSide}, {"padding", 4}};
    return {.batch_size = 256,
            .transforms = normalized(Value::List{crop, "RandomHorizontalFlip"}, Set.mean, Set.deviation)};
  }

  [[nodiscard]] Value reader() const override {
    return record_reader(Set.fine_labels ? "cifar100" : "cifar10", signature().inputs[0].shape, Set.places,
                         both_editions(Set.test_file));
  }

  void read(Split split, std::int64_t index, const Sample& sample) const override {
    auto part = parts(split).begin();
    for (; index >= part->size(); ++part) index -= part->size();
    sample.set_label(checked_label(part->label(index), Set.classes, part->path(), index));
    part->read(index, sample.input<std::uint8_t>());
  }

 private:
  [[nodiscard]] const std::deque<CifarFile>& parts(Split split) const {
    return split == Split::train ? train_ : test_;
  }

  std::deque<CifarFile> train_;
  std::deque<CifarFile> test_;
  Names names_;
};

}  // namespace

void add_cifar(Registry& registry) {
  registry.add<Dataset, Cifar<kCifar10>>("Cifar10", "CIFAR-10, from its binary or its Python edition.",
                                         {"CIFAR10", "Default"});
  registry.add<Dataset, Cifar<kCifar100>>("Cifar100", "CIFAR-100, from its binary or its Python edition.",
                                          {"CIFAR100"});
}

}  // namespace vega::datasets
