#include "plugins/images/plain_jpeg.hpp"

#include <turbojpeg.h>

#include <cstring>
#include <memory>

namespace vega::images {

bool decode_plain_jpeg(std::string_view content, Picture& into) {
  if (!content.starts_with("\xff\xd8") || ::memmem(content.data(), content.size(), "Exif", 4) != nullptr)
    return false;
  // A new one for each image, since a decoder would lend its tables to a file that lacks them.
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto* bytes = reinterpret_cast<const unsigned char*>(content.data());
  ImageFormat format{.channels = 3, .height = 0, .width = 0};
  int sampling = 0;
  int colours = 0;
  if (tjDecompressHeader3(decoder.get(), bytes, content.size(), &format.width, &format.height, &sampling,
                          &colours) != 0)
    return false;
  const std::int64_t pixels = std::int64_t{format.height} * format.width;
  if ((colours != TJCS_YCbCr && colours != TJCS_GRAY) || pixels < 1 || pixels > kMostPixels) return false;
  auto* out = reinterpret_cast<unsigned char*>(into.reshape(format).data);
  return tjDecompress2(decoder.get(), bytes, content.size(), out, format.width, 0, format.height, TJPF_RGB,
                       TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS) == 0;
}

}  // namespace vega::images
