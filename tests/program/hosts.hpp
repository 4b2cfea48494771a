#pragma once

#include <unistd.h>

#include "tests/program/pipelines.hpp"

namespace vega::test {

/// Machines made of network namespaces, on a bridge in one more. The first is the master. Needs root.
class Hosts {
 public:
  Hosts(const Workplace& place, int count) : place_(place), count_(count) {
    shell("ip netns add {0}hub; ip -n {0}hub link add hub type bridge; ip -n {0}hub link set hub up");
    for (int host = 1; host <= count; ++host) {
      shell(
          "ip netns add {0}{1}; ip -n {0}{1} link set lo up;"
          "ip -n {0}hub link add port{1} type veth peer name eth0 netns {0}{1};"
          "ip -n {0}hub link set port{1} master hub up;"
          "ip -n {0}{1} address add 10.77.0.{1}/24 dev eth0; ip -n {0}{1} link set eth0 up",
          host);
    }
    // It stands in for ssh. A host's own script, such as `on2`, can first change what that host sees.
    const std::filesystem::path login = place.write("login", fmt::format(R"(#!/bin/sh
host=${{1##*.}}; shift
exec ip netns exec {}$host unshare --uts sh -c "hostname host$host; cd '{}'; [ ! -f on$host ] || . ./on$host; $*"
)",
                                                                         prefix_, place.path().string()));
    std::filesystem::permissions(login, std::filesystem::perms::owner_all);
  }
  Hosts(const Hosts&) = delete;
  Hosts& operator=(const Hosts&) = delete;
  ~Hosts() {
    for (int host = 1; host <= count_; ++host)
      shell("ip netns pids {0}{1} | xargs -r kill -9 || true; ip netns delete {0}{1}", host);
    shell("ip netns delete {0}hub");
  }

  /// The command that runs `program` on a host.
  [[nodiscard]] Words on(int host, const Words& program) const {
    return Words{"nsenter", fmt::format("--net=/run/netns/{}{}", prefix_, host), "env",
                 fmt::format("PATH={}:{}", place_.path().string(), std::getenv("PATH"))} +
           program;
  }
  void set_link(int host, bool up) const {
    shell(std::string("ip -n {0}hub link set port{1} ") + (up ? "up" : "down"), host);
  }
  [[nodiscard]] bool is_idle(int host) const {
    return Process({"ip", "netns", "pids", prefix_ + std::to_string(host)}, "/").wait().out.empty();
  }

 private:
  void shell(const std::string& script, int host = 0) const {
    EXPECT_TRUE(
        succeeded(Process({"sh", "-ec", fmt::format(fmt::runtime(script), prefix_, host)}, "/").wait()));
  }

  const Workplace& place_;
  int count_;
  std::string prefix_ = fmt::format("vega{}-", ::getpid());
};

}  // namespace vega::test
