#pragma once

// Images that differ in size, and so have no fixed room until their transforms have run.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "vega/dataset.hpp"
#include "vega/raw_input.hpp"
#include "vega/transform.hpp"

namespace vega {

/// An image of bytes that owns its pixels.
struct Picture : ImageFormat {
  std::vector<std::byte> pixels;

  /// Reuses the memory. What it holds is then undefined.
  ImageOut reshape(const ImageFormat& format) {
    static_cast<ImageFormat&>(*this) = format;
    if (pixels.size() < format.bytes()) pixels.resize(format.bytes());
    return {format, pixels.data()};
  }
  [[nodiscard]] ImageIn view() const { return {*this, pixels.data()}; }
};

/// A dataset of labelled images of any size. Its signature has one input, with the shape of one of them.
class ImageDataset : public Dataset {
 public:
  ~ImageDataset() override;

  /// Called from several threads, and again in each epoch for what the cache has no room for. `load` is not
  /// called first. An InputError must name the file.
  virtual void decode(Split split, std::int64_t index, Picture& into) const = 0;
  [[nodiscard]] virtual std::int64_t label(Split split, std::int64_t index) const = 0;
  [[nodiscard]] virtual std::filesystem::path file(Split split, std::int64_t index) const = 0;
  /// The most bytes of pixels to cache. By default half of the memory or of the free disk, whichever is less.
  [[nodiscard]] virtual std::optional<double> cache_limit() const { return {}; }

  void read(Split split, std::int64_t index, const Sample& sample) const final;
};

/// The reader of new input for an ImageDataset.
class ImageReader : public SampleReader {
 public:
  ~ImageReader() override;

  /// As the dataset's, for one of the piece's samples.
  virtual void decode(std::int64_t index, Picture& into) const = 0;
  [[nodiscard]] virtual std::filesystem::path file(std::int64_t index) const = 0;

  void read(std::int64_t index, const Sample& sample) const final;
};

}  // namespace vega
