#include "workers/machine.hpp"

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <limits>
#include <memory>

#include "vega/process.hpp"
#include "workers/process.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

/// From a file with lines such as `MemAvailable: 1024 kB`.
std::int64_t bytes_in(const fs::path& file, std::string_view label) {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with(label)) return std::stoll(line.substr(label.size())) * 1024;
  }
  return 0;
}

/// The least in a cgroup and those above it.
std::int64_t least_limit(const fs::path& root, const fs::path& group, const char* file) {
  std::int64_t least = kUnlimited;
  fs::path folder = root;
  for (const fs::path& part : "." / group.relative_path()) {
    std::ifstream in((folder /= part) / file);
    if (std::int64_t limit = 0; in >> limit) least = std::min(least, limit);
  }
  return least;
}

in_addr_t address_of(const sockaddr* socket) {
  return reinterpret_cast<const sockaddr_in*>(socket)->sin_addr.s_addr;
}

}  // namespace

int usable_cores() { return tbb::info::default_concurrency(); }

int visible_gpus() {
  // NVIDIA's driver, natively or under WSL. Without one there is no need to load LibTorch.
  if (!fs::exists("/dev/nvidiactl") && !fs::exists("/dev/dxg")) return 0;
  WorkerProcess counter({}, {"--count-gpus"}, "/dev/null");
  std::vector<Value> replies;
  while (replies.empty() && counter.receive(replies)) {
  }
  return replies.empty() ? 0 : static_cast<int>(replies.front().as_int());
}

std::int64_t usable_memory() {
  std::int64_t least = bytes_in("/proc/meminfo", "MemAvailable:");
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const fs::path group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) least = std::min(least, least_limit("/sys/fs/cgroup", group, "memory.max"));
    if (line.find(":memory:") != std::string::npos)
      least = std::min(least, least_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
  }
  return least;
}

std::int64_t memory_in_use() {
  std::int64_t total = 0;
  for (std::vector<fs::path> left = {"/proc/self"}; !left.empty();) {
    const fs::path process = std::move(left.back());
    left.pop_back();
    total += bytes_in(process / "status", "RssAnon:");
    std::error_code ended;
    for (fs::directory_iterator thread(process / "task", ended); thread != fs::directory_iterator();
         thread.increment(ended)) {
      std::ifstream children(thread->path() / "children");
      for (std::string child; children >> child;) left.push_back(fs::path("/proc") / child);
    }
  }
  return total;
}

std::vector<std::string> other_slurm_nodes() {
  const std::string_view count = environment("SLURM_JOB_NUM_NODES");
  if (count.empty() || count == "1") return {};
  // It spells out SLURM_JOB_NODELIST, and asks no other machine. NOLINTNEXTLINE(bugprone-command-processor)
  std::FILE* listing = ::popen("scontrol show hostnames", "r");
  std::vector<std::string> nodes;
  for (std::array<char, 256> name{}; listing != nullptr && std::fscanf(listing, "%255s", name.data()) == 1;)
    nodes.emplace_back(name.data());
  if (listing == nullptr || ::pclose(listing) != 0 || nodes.empty())
    throw InputError("cannot list the nodes of the Slurm allocation with 'scontrol show hostnames'");
  const std::string_view own = environment("SLURMD_NODENAME");
  if (std::erase(nodes, own.empty() ? host_name() : std::string(own)) == 0)
    throw InputError(
        "this machine is no node of the Slurm allocation; start vega with sbatch or 'srun -N1 -n1'");
  return nodes;
}

std::string interface_with(const std::string& address) {
  const addrinfo hints{.ai_family = AF_INET};
  addrinfo* resolved = nullptr;
  if (::getaddrinfo(address.c_str(), nullptr, &hints, &resolved) != 0) return {};
  const in_addr_t wanted = address_of(resolved->ai_addr);
  ::freeaddrinfo(resolved);
  ifaddrs* interfaces = nullptr;
  if (::getifaddrs(&interfaces) != 0) throw_errno("list", "the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(interfaces, ::freeifaddrs);
  for (const ifaddrs* at = interfaces; at != nullptr; at = at->ifa_next) {
    if (at->ifa_addr != nullptr && at->ifa_addr->sa_family == AF_INET && address_of(at->ifa_addr) == wanted)
      return at->ifa_name;
  }
  return {};
}

}  // namespace vega
