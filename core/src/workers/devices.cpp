#include "workers/devices.hpp"

#include <filesystem>

#include "workers/process.hpp"

namespace vega {

int visible_gpus() {
  // NVIDIA's driver, natively or under WSL. Without one there is no need to load LibTorch.
  if (!std::filesystem::exists("/dev/nvidiactl") && !std::filesystem::exists("/dev/dxg")) return 0;
  WorkerProcess counter({}, {"--count-gpus"}, "/dev/null");
  std::vector<Value> replies;
  while (replies.empty() && counter.receive(replies)) {
  }
  return replies.empty() ? 0 : static_cast<int>(replies.front().as_int());
}

}  // namespace vega
