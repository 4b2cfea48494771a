#pragma once

// What this machine offers to this process.

#include <cstdint>
#include <string>
#include <vector>

namespace vega {

/// Within its affinity and its cgroup's quota.
int usable_cores();
/// Asks a worker, so that this process need not load LibTorch.
int visible_gpus();
/// In bytes: what is free or can be freed, within its cgroup's limit.
std::int64_t usable_memory();
/// In bytes, less what is mapped from files: of this process and all that it has started.
std::int64_t memory_in_use();
/// The other nodes of the Slurm allocation that it runs in, if any.
std::vector<std::string> other_slurm_nodes();
/// The name of its network interface with this address or host name, or empty.
std::string interface_with(const std::string& address);

}  // namespace vega
