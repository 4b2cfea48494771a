// New images for a trained model.

#include <algorithm>

#include "plugins/images/decode.hpp"
#include "plugins/images/images.hpp"
#include "plugins/images/listing.hpp"
#include "vega/class_factory.hpp"

namespace vega::images {
namespace {

namespace fs = std::filesystem;

/// A file, or all under a folder, as one piece. Each row carries its path.
template <class Base>
class FileReader : public Base {
 public:
  struct Params {
    Shape shape;
    void describe(Schema& s) {
      s.field("shape", shape, "The channels, height and width of a training image.")
          .required()
          .at_least(1)
          .at_most(1 << 20);
    }
  };

  FileReader(const Params& params, const ReaderContext& context) : shape_(params.shape) {
    if (shape_.size() != 3) throw ParameterError("shape", "expected channels, height and width");
    const fs::path& path = context.options.path;
    if (!context.options.keep.empty())
      throw InputError(Origin{path.string()}, "images have no columns to keep");
    files_ = fs::is_directory(path) ? images_under(path) : std::vector{path};
    if (files_.empty()) throw InputError(Origin{path.string()}, "this folder has no images");
  }

  [[nodiscard]] std::vector<InputSpec> inputs() const override { return {{"input", DType::u8, shape_}}; }
  std::int64_t advance() override { return std::exchange(begun_, true) ? 0 : std::ssize(files_); }
  [[nodiscard]] std::vector<std::string> kept_names() const override { return {"file"}; }
  [[nodiscard]] std::string kept(std::int64_t index, std::size_t /*column*/) const override {
    return files_[index];
  }

 private:
  Shape shape_;
  std::vector<fs::path> files_;
  bool begun_ = false;
};

class ImageFiles final : public FileReader<ImageReader> {
 public:
  using FileReader::FileReader;

  void decode(std::int64_t index, Picture& into) const override { images::decode(file(index), into); }
  [[nodiscard]] fs::path file(std::int64_t index) const override { return kept(index, 0); }
};

class SizedImageFiles final : public FileReader<SampleReader> {
 public:
  SizedImageFiles(const Params& params, const ReaderContext& context) : FileReader(params, context) {
    const auto add = [&](const Value& entry) {
      steps_.push_back(context.factory.create<Transform>(ClassSpec::flat(entry)));
    };
    if (params.shape[0] != 3)
      add(Value::Map{{"type", "Grayscale"}, {"num_output_channels", params.shape[0]}});
    add(Value::Map{{"type", "Resize"}, {"size", Value::List{params.shape[1], params.shape[2]}}});
  }

  void read(std::int64_t index, const Sample& sample) const override {
    Picture picture;
    Picture next;
    Rng unused(0);
    decode(kept(index, 0), picture);
    for (const auto& step : steps_) {
      step->apply(picture.view(), next.reshape(step->output(picture)), unused);
      std::swap(picture, next);
    }
    std::copy_n(picture.pixels.data(), picture.bytes(), sample.input<std::byte>().data());
  }

 private:
  std::vector<std::unique_ptr<Transform>> steps_;
};

}  // namespace

void add_readers(Registry& registry) {
  registry.add<SampleReader, ImageFiles>("ImageFiles", "An image, or all under a folder.");
  registry.add<SampleReader, SizedImageFiles>("SizedImageFiles",
                                              "The same, brought to one size and number of channels.");
}

}  // namespace vega::images
