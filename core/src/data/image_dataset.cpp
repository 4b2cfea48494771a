#include "vega/image_dataset.hpp"

#include <stdexcept>

namespace vega {

ImageDataset::~ImageDataset() = default;
ImageReader::~ImageReader() = default;

void ImageDataset::read(Split split, std::int64_t index, const Sample& sample) const {
  sample.set_label(label(split, index));
}

void ImageReader::read(std::int64_t /*index*/, const Sample& /*sample*/) const {
  throw std::logic_error("an image of any size does not fit into a Sample");
}

}  // namespace vega
