// New input for a model that was trained on IDX or CIFAR files.

#include "datasets/record_reader.hpp"

#include <algorithm>

#include "datasets/cifar_file.hpp"
#include "datasets/data_folder.hpp"
#include "datasets/datasets.hpp"
#include "datasets/idx_file.hpp"
#include "datasets/image_endings.hpp"
#include "vega/class_factory.hpp"
#include "vega/raw_input.hpp"

namespace vega::datasets {
namespace {

namespace fs = std::filesystem;

constexpr const char* kImageReader = "SizedImageFiles";

class RecordReader final : public SampleReader {
 public:
  struct Params {
    std::string format;
    Shape shape;
    std::vector<std::string> test_files;

    void describe(Schema& s) {
      s.field("format", format, "Of the files.").required().one_of({"idx", "cifar10", "cifar100"});
      s.field("shape", shape, "The channels, height and width of an image.").required().at_least(1);
      s.field("test_files", test_files, "In a folder, the first of these that exists is read.");
    }
  };

  RecordReader(const Params& params, const ReaderContext& context) : shape_(params.shape) {
    const fs::path& path = context.options.path;
    const fs::path file = DataFolder(path, "").find({""}, params.test_files).value_or(path);
    if (fs::is_directory(file) || has_image_ending(file)) {
      if (context.factory.find(kKind, kImageReader) == nullptr)
        throw InputError(Origin{file.string()}, "this build has no libvips, which reads image files");
      const Value shape = Value::Map{{"shape", Value::list_of(shape_)}};
      images_ = context.factory.create<SampleReader>({kImageReader, shape}, context);
      return;
    }
    if (!context.options.keep.empty()) throw InputError(Origin{file.string()}, "it has no columns to keep");
    Shape found{3, kCifarSide, kCifarSide};
    if (params.format == "idx") {
      const IdxFile idx(file, 3);
      found = {1, idx.shape()[1], idx.shape()[2]};
      left_ = idx.shape()[0];
      if (found == shape_) pixels_ = idx.read();
    } else {
      left_ = cifar_.emplace(file, params.format == "cifar100").size();
    }
    if (found != shape_) {
      throw InputError(Origin{file.string()}, "its images are {}, but the model was trained on {}",
                       to_string(found), to_string(shape_));
    }
  }

  [[nodiscard]] std::vector<InputSpec> inputs() const override { return {{"input", DType::u8, shape_}}; }
  std::int64_t advance() override { return images_ ? images_->advance() : std::exchange(left_, 0); }

  void read(std::int64_t index, const Sample& sample) const override {
    if (images_) return images_->read(index, sample);
    const auto image = sample.input<std::uint8_t>();
    if (cifar_) return cifar_->read(index, image);
    std::copy_n(pixels_.data() + (index * image.size()), image.size(), image.data());
  }

  [[nodiscard]] std::vector<std::string> kept_names() const override {
    return images_ ? images_->kept_names() : std::vector<std::string>();
  }
  [[nodiscard]] std::string kept(std::int64_t index, std::size_t column) const override {
    return images_->kept(index, column);
  }

 private:
  Shape shape_;
  std::int64_t left_ = 0;
  // One of these three holds the input.
  std::vector<std::uint8_t> pixels_;
  std::optional<CifarFile> cifar_;
  std::unique_ptr<SampleReader> images_;
};

}  // namespace

Value record_reader(const std::string& format, const Shape& shape, const std::vector<std::string>& places,
                    const std::vector<std::string>& names) {
  Value test_files;
  for (const fs::path place : places) {
    for (const std::string& name : names) test_files.push_back((place / name).string());
  }
  return Value::Map{{"type", "ImageRecords"},
                    {"format", format},
                    {"shape", Value::list_of(shape)},
                    {"test_files", test_files}};
}

void add_record_reader(Registry& registry) {
  registry.add<SampleReader, RecordReader>("ImageRecords", "An IDX or CIFAR file, or else image files.");
}

}  // namespace vega::datasets
