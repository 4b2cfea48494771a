#include "plugins/script_runner/gpu_lease.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>
#include <sstream>
#include <vector>

#include "vega/process.hpp"

namespace vega::script {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> visible_devices() {
  std::vector<std::string> devices;
  if (const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES")) {
    std::istringstream list(chosen);
    for (std::string device; std::getline(list, device, ',');) devices.push_back(device);
    return devices;
  }
  // CUDA counts from 0, whatever the numbers of the nodes that a container was given.
  constexpr std::string_view kNode = "nvidia";
  for (const fs::path& node : fs::directory_iterator("/dev")) {
    const std::string name = node.filename();
    if (name.starts_with(kNode) && name.find_first_of("0123456789") == kNode.size())
      devices.push_back(std::to_string(devices.size()));
  }
  return devices;
}

}  // namespace

GpuLease::GpuLease(const fs::path& step_folder) {
  const std::vector<std::string> devices = visible_devices();
  for (std::size_t slot = 0; !devices.empty() && !device_; ++slot) {
    // Other machines share the folder, and have GPUs of their own.
    const fs::path file = step_folder / ("gpu-" + host_name() + "-" + std::to_string(slot));
    lock_ = Descriptor(file, O_WRONLY | O_CREAT);
    if (::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) {
      device_ = devices[slot % devices.size()];
    } else if (errno != EWOULDBLOCK) {
      throw_errno("lock", file.native());
    }
  }
}

}  // namespace vega::script
