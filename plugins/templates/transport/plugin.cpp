#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <thread>

#include "vega/collective.hpp"
#include "vega/descriptor.hpp"
#include "vega/log.hpp"
#include "vega/plugin.hpp"

namespace {

class Socket {
 public:
  explicit Socket(int descriptor = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0))
      : descriptor_(descriptor) {
    check(descriptor >= 0);
  }

  static void check(bool succeeded) {
    if (!succeeded) vega::throw_errno("reach", "another rank");
  }
  [[nodiscard]] int get() const { return descriptor_.get(); }

  void send(std::span<const std::byte> bytes) const {
    while (!bytes.empty())
      bytes = bytes.subspan(moved(::send(get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)));
  }
  void receive(std::span<std::byte> bytes) const {
    while (!bytes.empty()) bytes = bytes.subspan(moved(::recv(get(), bytes.data(), bytes.size(), 0)));
  }

 private:
  static std::size_t moved(ssize_t count) {
    if (count == 0) throw std::runtime_error("another rank has ended");
    check(count > 0 || errno == EINTR);
    return std::max<ssize_t>(count, 0);
  }

  vega::Descriptor descriptor_;
};

/// Rank 0 has a socket to each of the others, and does all the adding.
class Star final : public vega::Collective {
 public:
  Star(const std::string& meeting, int rank, int ranks) : rank_(rank), ranks_(ranks) {
    // After a zero byte, the name is in Linux's abstract namespace and leaves no file behind.
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    meeting.copy(&address.sun_path[1], sizeof address.sun_path - 1);
    const auto* name = reinterpret_cast<const sockaddr*>(&address);
    rank == 0 ? host(name) : visit(name);
    vega::log::info("MyClass: rank {} of {} has joined", rank, ranks);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return ranks_; }
  void sum(std::span<float> values) override { add_up(values); }
  void sum(std::span<double> values) override { add_up(values); }
  void broadcast(std::span<std::byte> bytes) override {
    for (const auto& peer : peers_) rank_ == 0 ? peer->send(bytes) : peer->receive(bytes);
  }

 private:
  static bool is_ours(const Socket& peer) {
    ucred owner{};
    socklen_t size = sizeof owner;
    return ::getsockopt(peer.get(), SOL_SOCKET, SO_PEERCRED, &owner, &size) == 0 && owner.uid == ::geteuid();
  }

  void host(const sockaddr* name) {
    const Socket door;
    Socket::check(::bind(door.get(), name, sizeof(sockaddr_un)) == 0 && ::listen(door.get(), ranks_) == 0);
    peers_.resize(ranks_ - 1);
    for (int joined = 1; joined < ranks_;) {
      auto peer = std::make_unique<Socket>(::accept4(door.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!is_ours(*peer)) continue;
      int rank = 0;
      peer->receive(std::as_writable_bytes(std::span(&rank, 1)));
      peers_.at(rank - 1) = std::move(peer);
      ++joined;
    }
  }

  void visit(const sockaddr* name) {
    const Socket& first = *peers_.emplace_back(std::make_unique<Socket>());
    while (::connect(first.get(), name, sizeof(sockaddr_un)) != 0) {
      Socket::check(errno == ECONNREFUSED);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    if (!is_ours(first)) throw std::runtime_error("another user holds the meeting's name");
    first.send(std::as_bytes(std::span(&rank_, 1)));
  }

  template <class Number>
  void add_up(std::span<Number> values) {
    if (rank_ == 0) {
      std::vector<Number> share(values.size());
      for (const auto& peer : peers_) {
        peer->receive(std::as_writable_bytes(std::span(share)));
        std::ranges::transform(values, share, values.begin(), std::plus());
      }
    } else {
      peers_[0]->send(std::as_bytes(values));
    }
    broadcast(std::as_writable_bytes(values));
  }

  int rank_;
  int ranks_;
  std::vector<std::unique_ptr<Socket>> peers_;
};

class UnixSockets final : public vega::Transport {
 public:
  [[nodiscard]] std::vector<std::string> launcher(const vega::Placement& placement) const override {
    if (!placement.one_machine) throw vega::InputError("MyClass works on one machine only");
    return {};
  }
  [[nodiscard]] std::unique_ptr<vega::Collective> join(const std::string& meeting, int rank,
                                                       int ranks) const override {
    return std::make_unique<Star>(meeting, rank, ranks);
  }
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Transport, UnixSockets>("MyClass", "Ranks on one machine, joined by Unix sockets.");
}
