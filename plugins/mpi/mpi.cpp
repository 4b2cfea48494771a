// Ranks that Open MPI starts and connects. An MPI call that fails ends the whole job, which vega then sees.

#include <fmt/ranges.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>

#include "vega/class_factory.hpp"
#include "vega/collective.hpp"
#include "vega/plugin.hpp"

namespace vega {
namespace {

/// MPI counts in `int`.
template <class T, class Action>
void in_pieces(std::span<T> values, const Action& action) {
  constexpr std::size_t kPiece = std::size_t{1} << 28U;
  for (std::size_t done = 0; done < values.size(); done += kPiece) {
    action(&values[done], static_cast<int>(std::min(kPiece, values.size() - done)));
  }
}

class World final : public Collective {
 public:
  World() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() override { MPI_Finalize(); }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  void sum(std::span<float> values) override { sum_as(values, MPI_FLOAT); }
  void sum(std::span<double> values) override { sum_as(values, MPI_DOUBLE); }
  void broadcast(std::span<std::byte> bytes) override {
    in_pieces(bytes,
              [](std::byte* piece, int count) { MPI_Bcast(piece, count, MPI_BYTE, 0, MPI_COMM_WORLD); });
  }

  void begin_sum(std::span<float> values) override {
    in_pieces(values, [&](float* piece, int count) {
      MPI_Iallreduce(MPI_IN_PLACE, piece, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &sums_.emplace_back());
    });
  }
  void advance_sums() override {
    int done = 0;
    MPI_Testall(static_cast<int>(sums_.size()), sums_.data(), &done, MPI_STATUSES_IGNORE);
  }
  void finish_sums() override {
    MPI_Waitall(static_cast<int>(sums_.size()), sums_.data(), MPI_STATUSES_IGNORE);
    sums_.clear();
  }

 private:
  template <class T>
  static void sum_as(std::span<T> values, MPI_Datatype type) {
    in_pieces(values, [&](T* piece, int count) {
      MPI_Allreduce(MPI_IN_PLACE, piece, count, type, MPI_SUM, MPI_COMM_WORLD);
    });
  }

  int rank_ = 0;
  int size_ = 1;
  std::vector<MPI_Request> sums_;
};

/// Open MPI puts its own path into the other machines' shell commands without quoting it.
void require_plain_home() {
  const std::string home = core_library_folder().parent_path();
  const std::size_t odd = home.find_first_of(" \t\n\"'`$&|;<>()\\");
  if (odd == std::string::npos) return;
  throw InputError(fmt::format(
      "Open MPI cannot start other machines from {}, as that path has a {:?}; move vega", home, home[odd]));
}

class Mpi final : public Transport {
 public:
  [[nodiscard]] std::vector<std::string> launcher(const Placement& placement) const override {
    int ranks = 0;
    std::vector<std::string> hosts;
    for (const auto& [host, count] : placement.shares) {
      ranks += count;
      hosts.push_back(fmt::format("{}:{}", host, count));
    }
    std::vector<std::string> command = {core_library_folder() / "vega" / "mpirun", "-n",
                                        std::to_string(ranks)};
    const auto add = [&](std::initializer_list<std::string> words) { command.insert(command.end(), words); };
    add({"--stdin", placement.takes_input ? "0" : "none"});
    // vega shares out the cores itself.
    add({"--map-by", "slot:OVERSUBSCRIBE", "--bind-to", "none"});
    if (::geteuid() == 0) add({"--allow-run-as-root"});
    // Left alone, each rank listens on every interface. Whoever chooses a fabric has thought of that.
    if (std::getenv("OMPI_MCA_pml") == nullptr)
      add({"--mca", "pml", "ob1", "--mca", "btl", placement.one_machine ? "self,sm" : "self,sm,tcp"});
    add({"--host", fmt::format("{}", fmt::join(hosts, ","))});
    if (placement.one_machine) return command;

    if (std::getenv("SLURM_JOB_ID") == nullptr) require_plain_home();
    if (!placement.interface.empty()) {
      add({"--mca", "btl_tcp_if_include", placement.interface, "--prtemca", "prte_if_include",
           placement.interface});
    }
    if (!placement.remote_shell.empty()) add({"--prtemca", "plm_ssh_agent", placement.remote_shell});
    // Only this machine need be able to log in to the others.
    add({"--prtemca", "plm_ssh_no_tree_spawn", "1"});
    // Ranks run beside the agents, which are job steps too.
    add({"--prtemca", "plm_slurm_args", "--overlap"});
    // So that ranks on a machine that is cut off do not wait for the others for hours.
    const std::string pause = std::to_string(std::clamp(static_cast<int>(placement.timeout / 3), 1, 3600));
    for (const char* key : {"oob_tcp_keepalive_time", "oob_tcp_keepalive_intvl"})
      add({"--prtemca", key, pause});
    add({"--prtemca", "oob_tcp_keepalive_probes", "4"});
    return command;
  }
  [[nodiscard]] std::unique_ptr<Collective> join(const std::string& /*meeting*/, int /*rank*/,
                                                 int /*ranks*/) const override {
    return std::make_unique<World>();
  }
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) {
  registry.add<vega::Transport, vega::Mpi>("Mpi", "Ranks that Open MPI's mpirun starts.", {"mpi"});
}
