#include "datasets/idx_file.hpp"

#include <zlib.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "vega/error.hpp"

namespace vega::datasets {
namespace {

namespace fs = std::filesystem;

/// Reads a file through zlib, which passes on one that is not gzipped as it is.
class Reader {
 public:
  Reader(const fs::path& file, unsigned buffer)
      : origin_{file.string()}, file_(gzopen(file.c_str(), "rbe"), gzclose) {
    if (!file_) throw InputError(origin_, "cannot be read: {}", std::generic_category().message(errno));
    gzbuffer(file_.get(), buffer);
  }

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] bool is_gzipped() const { return gzdirect(file_.get()) == 0; }

  /// Whether there were enough bytes.
  bool read(std::span<std::uint8_t> bytes) {
    const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), file_.get());
    int code = Z_OK;
    std::string_view cause = gzerror(file_.get(), &code);
    if (code == Z_OK) return count == bytes.size();
    if (cause.starts_with(origin_.file + ": ")) cause.remove_prefix(origin_.file.size() + 2);
    throw InputError(origin_, "the file is damaged or cut short: {}", cause);
  }

  Shape read_header(std::size_t dimensions) {
    constexpr std::uint32_t kUnsignedBytes = 0x800;
    if (read_number() != kUnsignedBytes + dimensions) {
      throw InputError(origin_, "not an IDX file of bytes in {} dimension{}", dimensions,
                       dimensions == 1 ? "" : "s");
    }
    Shape shape(dimensions);
    for (std::int64_t& extent : shape) extent = read_number();
    return shape;
  }

 private:
  std::uint32_t read_number() {
    std::array<std::uint8_t, 4> bytes{};
    if (!read(bytes)) throw InputError(origin_, "the file ends within its IDX header");
    std::uint32_t number = 0;
    for (const std::uint8_t byte : bytes) number = (number << 8U) | byte;
    return number;
  }

  Origin origin_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

[[noreturn]] void throw_wrong_length(const Origin& origin, const Shape& shape, bool too_short) {
  throw InputError(origin, "the file is {} than the {} bytes of data that its header gives",
                   too_short ? "cut short: it holds fewer" : "damaged: it holds more", to_string(shape));
}

}  // namespace

IdxFile::IdxFile(fs::path file, int dimensions) : path_(std::move(file)) {
  // zlib inflates a whole buffer even for a few bytes.
  constexpr unsigned kSmallBuffer = 256;
  constexpr double kBestGzipRatio = 1032;
  Reader reader(path_, kSmallBuffer);
  shape_ = reader.read_header(dimensions);
  double needed = 1;
  for (const std::int64_t extent : shape_) needed *= static_cast<double>(extent);
  needed += 4 * (1 + dimensions);
  const auto size = static_cast<double>(fs::file_size(path_));
  if (reader.is_gzipped() ? needed > size * kBestGzipRatio : needed != size) {
    throw_wrong_length(reader.origin(), shape_, needed > size);
  }
}

std::vector<std::uint8_t> IdxFile::read() const {
  constexpr unsigned kLargeBuffer = 1U << 17U;
  Reader reader(path_, kLargeBuffer);
  if (reader.read_header(shape_.size()) != shape_)
    throw InputError(reader.origin(), "the file has just changed");
  std::vector<std::uint8_t> bytes(element_count(shape_));
  if (!reader.read(bytes)) throw_wrong_length(reader.origin(), shape_, true);
  // Reading to the end also makes zlib compare its checksum.
  std::array<std::uint8_t, 1> more{};
  if (reader.read(more)) throw_wrong_length(reader.origin(), shape_, false);
  return bytes;
}

}  // namespace vega::datasets
