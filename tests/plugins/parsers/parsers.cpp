#include "tests/plugins/parsers/parsers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <functional>

#include "datasets/cifar_file.hpp"
#include "datasets/idx_file.hpp"
#include "plugins/pth_importer/pth_file.hpp"
#include "vega/error.hpp"

namespace vega::test {
namespace {

std::filesystem::path as_file(std::string_view content) {
  static const int descriptor = ::memfd_create("content", MFD_CLOEXEC);
  if (::ftruncate(descriptor, 0) != 0 ||
      ::pwrite(descriptor, content.data(), content.size(), 0) != std::ssize(content))
    throw std::runtime_error("cannot write a file in memory");
  return fmt::format("/proc/self/fd/{}", descriptor);
}

void check(const Weights& weights) {
  for (const auto& [name, tensor] : weights) {
    if (tensor.bytes.size() != element_count(tensor.shape) * size_of(tensor.dtype))
      throw std::logic_error(name + " has other numbers than its shape says");
  }
}

void read_cifar(const std::filesystem::path& file, bool fine_labels) {
  const datasets::CifarFile batch(file, fine_labels);
  std::array<std::uint8_t, 3 * datasets::kCifarSide * datasets::kCifarSide> image{};
  for (std::int64_t record = 0; record < batch.size(); ++record) {
    static_cast<void>(batch.label(record));
    batch.read(record, image);
  }
}

}  // namespace

int parse_in_every_way(std::string_view content) {
  const std::filesystem::path file = as_file(content);
  const auto parsers = std::to_array<std::function<void()>>({
      [&] { check(pth::read_pth(content)); },
      [&] { check(read_safetensors(file).tensors); },
      [&] { read_cifar(file, false); },
      [&] { read_cifar(file, true); },
      [&] { datasets::read_pickled_names(file, false, 1); },
      [&] { static_cast<void>(datasets::IdxFile(file, 3).read()); },
  });
  int taken = 0;
  for (const auto& parse : parsers) {
    try {
      parse();
      ++taken;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the right answer to a damaged file.
    }
  }
  return taken;
}

}  // namespace vega::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks for this name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  vega::test::parse_in_every_way({data, size});
  return 0;
}
