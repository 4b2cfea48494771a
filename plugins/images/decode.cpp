#include "plugins/images/decode.hpp"

#include <vips/vips8>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "plugins/images/plain_jpeg.hpp"
#include "vega/class_factory.hpp"
#include "vega/log.hpp"

namespace vega::images {
namespace {

namespace fs = std::filesystem;
using vips::VImage;

constexpr int kChannels = 3;
constexpr double kWhite = 255;

void start_vips() {
  static std::once_flag once;
  std::call_once(once, [] {
    // Our own messages name the file.
    g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, [](auto...) {}, nullptr);
    // A libvips that came with vega would look for its modules where it was built. conda's build looks
    // directly in VIPSHOME, not in its `lib`.
    if (const fs::path bundled = core_library_folder() / "vega/runtime/lib";
        exists(bundled / "libvips.so.42"))
      g_setenv("VIPSHOME", bundled.c_str(), TRUE);
    if (VIPS_INIT("vega") != 0)
      throw std::runtime_error(fmt::format("cannot start libvips: {}", vips_error_buffer()));
    vips_concurrency_set(1);
    vips_cache_set_max(0);
  });
}

/// Chosen by content. libvips would also try its loaders of documents and scripts.
std::string_view loader_for(std::string_view content) {
  using namespace std::string_view_literals;
  struct Magic {
    std::size_t start;
    std::string_view bytes;
    std::string_view loader;
  };
  constexpr std::array kKnown{Magic{0, "\xff\xd8", "jpegload_buffer"}, Magic{0, "\x89PNG", "pngload_buffer"},
                              Magic{8, "WEBP", "webpload_buffer"},     Magic{0, "II*\0"sv, "tiffload_buffer"},
                              Magic{0, "MM\0*"sv, "tiffload_buffer"},  Magic{0, "GIF8", "gifload_buffer"},
                              Magic{4, "ftyp", "heifload_buffer"},     Magic{0, "BM", "magickload_buffer"},
                              Magic{0, "P5", "ppmload_buffer"},        Magic{0, "P6", "ppmload_buffer"}};
  for (const Magic& magic : kKnown) {
    if (content.size() > magic.start && content.substr(magic.start).starts_with(magic.bytes))
      return magic.loader;
  }
  throw InputError(content.empty()
                       ? "the file is empty"
                       : "this is not a JPEG, PNG, WebP, TIFF, GIF, HEIF, AVIF, BMP, PGM or PPM image");
}

/// libjpeg only warns of corrupt data, and fills in what it cannot read. Other libraries warn of trifles.
VImage open(std::string_view content, bool heed_warnings) {
  const std::string_view loader = loader_for(content);
  const bool strict = heed_warnings && loader.starts_with("jpeg");
  const std::unique_ptr<VipsArea, void (*)(VipsArea*)> blob(
      VIPS_AREA(vips_blob_new(nullptr, content.data(), content.size())), vips_area_unref);
  VImage image;
  VImage::call(std::string(loader).c_str(),
               VImage::option()
                   ->set("buffer", reinterpret_cast<VipsBlob*>(blob.get()))
                   ->set("access", VIPS_ACCESS_SEQUENTIAL)
                   ->set("fail_on", strict ? VIPS_FAIL_ON_WARNING : VIPS_FAIL_ON_ERROR)
                   ->set("out", &image));
  if (std::int64_t{image.width()} * image.height() > kMostPixels) {
    throw InputError(Origin{}, "it has {}x{} pixels, and an image may have {}", image.height(), image.width(),
                     kMostPixels);
  }
  return image;
}

/// Without a profile, inks are the plain complement of light, as Pillow and browsers take them.
VImage from_inks(const VImage& image) {
  if (image.get_typeof(VIPS_META_ICC_NAME) != 0)
    return image.icc_transform("srgb", VImage::option()->set("embedded", true));
  const VImage light = image.invert();
  return (light.extract_band(0, VImage::option()->set("n", kChannels)) * light[kChannels])
      .linear(1 / kWhite, 0.5)
      .cast(VIPS_FORMAT_UCHAR)
      .copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_sRGB));
}

VImage as_rgb(VImage image) {
  if (image.interpretation() == VIPS_INTERPRETATION_LAB ||
      image.interpretation() == VIPS_INTERPRETATION_LABQ ||
      image.interpretation() == VIPS_INTERPRETATION_LABS)
    image = image.colourspace(VIPS_INTERPRETATION_sRGB);
  if (image.format() == VIPS_FORMAT_USHORT)
    image = image.cast(VIPS_FORMAT_UCHAR, VImage::option()->set("shift", true));
  if (image.format() != VIPS_FORMAT_UCHAR)
    throw InputError("its pixels are not unsigned numbers of 8 or 16 bits");
  if (image.interpretation() == VIPS_INTERPRETATION_CMYK) image = from_inks(image);
  if (image.bands() > kChannels + 1) throw InputError(Origin{}, "it has {} channels", image.bands());
  if (image.bands() % 2 == 0) {
    image = image.flatten(VImage::option()->set("background", std::vector{kWhite})->set("max_alpha", kWhite));
  }
  return image.bands() == 1 ? VImage::bandjoin({image, image, image}) : image;
}

/// Computes the image strip by strip, and so without the threads that a sink of libvips would start.
void draw(const VImage& image, Picture& into) {
  constexpr int kStrip = 64;
  const ImageOut out = into.reshape({DType::u8, kChannels, image.height(), image.width()});
  const std::size_t row_bytes = out.width * out.pixel_bytes();
  const std::unique_ptr<VipsRegion, void (*)(gpointer)> region(vips_region_new(image.get_image()),
                                                               g_object_unref);
  for (int top = 0; top < out.height; top += kStrip) {
    const VipsRect strip{0, top, out.width, std::min(kStrip, out.height - top)};
    if (!region || vips_region_prepare(region.get(), &strip) != 0) throw vips::VError();
    for (int y = top; y < top + strip.height; ++y)
      std::memcpy(out.data + (y * row_bytes), VIPS_REGION_ADDR(region.get(), 0, y), row_bytes);
  }
}

void decode_upright(std::string_view content, bool heed_warnings, Picture& into) {
  const VImage image = open(content, heed_warnings);
  const int orientation = vips_image_get_orientation(image.get_image());
  if (orientation == 1) return draw(as_rgb(image), into);
  Picture stored;
  draw(as_rgb(image), stored);
  VImage lying = VImage::new_from_memory(stored.pixels.data(), stored.bytes(), stored.width, stored.height,
                                         kChannels, VIPS_FORMAT_UCHAR);
  lying.set(VIPS_META_ORIENTATION, orientation);
  draw(lying.autorot(), into);
}

/// What libjpeg says of files from some cameras and editors, whose pixels are whole.
bool is_harmless(std::string_view warning) {
  constexpr std::array<std::string_view, 4> kPhrases{
      "extraneous bytes", "Invalid SOS parameters", "unknown JFIF revision", "Unknown Adobe color transform"};
  return std::ranges::any_of(kPhrases,
                             [&](auto phrase) { return warning.find(phrase) != std::string_view::npos; });
}

std::string first_line(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

/// Calls `action(heed_warnings)`. libvips has one buffer of messages for all threads, so a failure
/// is repeated alone to learn its cause.
template <class Action>
void with_vips(const fs::path& file, const Action& action) {
  static std::shared_mutex messages;
  start_vips();
  const auto cause_of_failure = [&](bool heed_warnings) -> std::optional<std::string> {
    try {
      action(heed_warnings);
      return {};
    } catch (const vips::VError& error) {
      return first_line(error.what());
    } catch (const InputError& error) {
      throw InputError(Origin{file.string()}, "{}", error.what());
    }
  };
  if (const std::shared_lock shared(messages); !cause_of_failure(true)) return;
  const std::scoped_lock alone(messages);
  vips_error_clear();
  std::optional<std::string> cause = cause_of_failure(true);
  if (cause && is_harmless(*cause)) {
    log::warn_once(Origin{file.string()}, fmt::format("it is used in spite of a flaw: {}", *cause));
    vips_error_clear();
    cause = cause_of_failure(false);
  }
  if (cause) throw InputError(Origin{file.string()}, "the image is damaged or cut short: {}", *cause);
}

/// Read and not mapped, since threads that map and unmap files stall each other.
std::string content_of(const fs::path& file) {
  constexpr std::uintmax_t kMostBytes = std::uintmax_t{2} << 30U;
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) throw InputError(Origin{}, "cannot read {}: {}", file.string(), error.message());
  if (size > kMostBytes) throw InputError(Origin{file.string()}, "an image file may have 2 GiB");
  std::string content(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(content.data(), std::ssize(content)))
    throw InputError(Origin{}, "cannot read {}: {}", file.string(), std::generic_category().message(errno));
  return content;
}

}  // namespace

void decode(const fs::path& file, Picture& into) {
  const std::string content = content_of(file);
  if (decode_plain_jpeg(content, into)) return;
  with_vips(file, [&](bool heed_warnings) { decode_upright(content, heed_warnings, into); });
}

ImageFormat format_of(const fs::path& file) {
  const std::string content = content_of(file);
  ImageFormat format;
  with_vips(file, [&](bool /*heed_warnings*/) {
    const VImage image = open(content, false);
    format = {DType::u8, kChannels, image.height(), image.width()};
    if (vips_image_get_orientation_swap(image.get_image()) != 0) std::swap(format.height, format.width);
  });
  return format;
}

}  // namespace vega::images
