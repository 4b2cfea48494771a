#include <algorithm>
#include <memory>

#include "datasets/class_names.hpp"
#include "datasets/data_folder.hpp"
#include "datasets/datasets.hpp"
#include "datasets/labelled_images.hpp"
#include "vega/dataset.hpp"
#include "vega/files.hpp"

namespace vega::datasets {
namespace {

constexpr std::int64_t kSide = 32;
constexpr std::int64_t kPlane = kSide * kSide;

/// A record is its labels, of which the last counts, and then a red, a green and a blue plane.
struct Edition {
  std::string folder;
  std::vector<std::string> train_files;
  std::string test_file;
  std::string names_file;
  std::int64_t label_bytes;
  std::int64_t classes;
  std::vector<double> mean;
  std::vector<double> deviation;

  [[nodiscard]] std::int64_t record_bytes() const { return label_bytes + (3 * kPlane); }
};

class Cifar : public Dataset {
 public:
  using Params = FolderParams;

  Cifar(const Params& params, Edition edition) : edition_(std::move(edition)) {
    const DataFolder folder = params.folder(Split::train);
    for (const std::string& name : edition_.train_files) add_part(Split::train, folder, name);
    add_part(Split::test, params.folder(Split::test), edition_.test_file);
    const auto names_file = folder.find({edition_.folder, ""}, {edition_.names_file});
    try {
      if (names_file) names_ = read_class_names(*names_file, edition_.classes);
    } catch (const InputError& error) {
      folder.refuse(error.what());
    }
  }

  [[nodiscard]] Signature signature() const override {
    return {
        .inputs = {{"input", DType::u8, {3, kSide, kSide}}}, .outputs = edition_.classes, .labels = names_};
  }

  [[nodiscard]] std::int64_t size(Split split) const override {
    std::int64_t count = 0;
    for (const Part& part : parts_) count += part.split == split ? part.count : 0;
    return count;
  }

  [[nodiscard]] std::vector<std::filesystem::path> files() const override {
    std::vector<std::filesystem::path> paths(parts_.size());
    std::ranges::transform(parts_, paths.begin(), &Part::path);
    return paths;
  }

  [[nodiscard]] DatasetDefaults defaults() const override {
    const Value crop = Value::Map{{"type", "RandomCrop"}, {"size", kSide}, {"padding", 4}};
    return {.batch_size = 256,
            .transforms =
                normalized(Value::List{crop, "RandomHorizontalFlip"}, edition_.mean, edition_.deviation)};
  }

  void load() override {
    for (Part& part : parts_) {
      part.mapped = std::make_unique<MappedFile>(part.path);
      if (std::ssize(part.mapped->bytes()) == part.count * edition_.record_bytes()) continue;
      throw InputError(Origin{part.path.string()}, "the file has just changed");
    }
  }

  void read(Split split, std::int64_t index, const Sample& sample) const override {
    const Part& part = *std::ranges::find_if(
        parts_, [&](const Part& other) { return other.split == split && index < other.first + other.count; });
    const std::int64_t record = index - part.first;
    const auto* planes = reinterpret_cast<const std::uint8_t*>(part.mapped->bytes().data()) +
                         (record * edition_.record_bytes()) + edition_.label_bytes;
    sample.set_label(checked_label(planes[-1], edition_.classes, part.path, record));
    std::uint8_t* out = sample.input<std::uint8_t>().data();
    for (std::int64_t pixel = 0; pixel < kPlane; ++pixel) {
      for (std::int64_t channel = 0; channel < 3; ++channel) *out++ = planes[(channel * kPlane) + pixel];
    }
  }

 private:
  /// One file, with the samples of a split from `first` on.
  struct Part {
    Split split;
    std::filesystem::path path;
    std::int64_t first;
    std::int64_t count;
    std::unique_ptr<MappedFile> mapped;
  };

  void add_part(Split split, const DataFolder& folder, const std::string& name) {
    const std::vector<std::string> places{edition_.folder, ""};
    if (!folder.find(places, {name}) &&
        folder.find({"cifar-10-batches-py", "cifar-100-python", ""}, {std::filesystem::path(name).stem()})) {
      folder.refuse(
          fmt::format("this is the Python edition; the binary one, {}, is needed", edition_.folder));
    }
    const std::filesystem::path file = folder.get(places, {name});
    const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(file));
    if (bytes % edition_.record_bytes() != 0) {
      folder.refuse(
          fmt::format("{}: the file is damaged or cut short: {} bytes are no whole number of {}-byte records",
                      file.string(), bytes, edition_.record_bytes()));
    }
    parts_.push_back({split, file, Cifar::size(split), bytes / edition_.record_bytes()});
  }

  Edition edition_;
  std::vector<Part> parts_;
  std::vector<std::string> names_;
};

class Cifar10 final : public Cifar {
 public:
  explicit Cifar10(const Params& params)
      : Cifar(params, {.folder = "cifar-10-batches-bin",
                       .train_files = {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin",
                                       "data_batch_4.bin", "data_batch_5.bin"},
                       .test_file = "test_batch.bin",
                       .names_file = "batches.meta.txt",
                       .label_bytes = 1,
                       .classes = 10,
                       .mean = {0.49139968, 0.48215827, 0.44653124},
                       .deviation = {0.24703233, 0.24348505, 0.26158768}}) {}
};

class Cifar100 final : public Cifar {
 public:
  explicit Cifar100(const Params& params)
      : Cifar(params, {.folder = "cifar-100-binary",
                       .train_files = {"train.bin"},
                       .test_file = "test.bin",
                       .names_file = "fine_label_names.txt",
                       .label_bytes = 2,
                       .classes = 100,
                       .mean = {0.50707519, 0.48654887, 0.44091785},
                       .deviation = {0.26733428, 0.25643846, 0.27615049}}) {}
};

}  // namespace

void add_cifar(Registry& registry) {
  registry.add<Dataset, Cifar10>("Cifar10", "CIFAR-10, from its binary edition.", {"CIFAR10", "Default"});
  registry.add<Dataset, Cifar100>("Cifar100", "CIFAR-100, from its binary edition.", {"CIFAR100"});
}

}  // namespace vega::datasets
