// Ranks that Open MPI starts and connects. An MPI call that fails ends the whole job, which vega then sees.

#include <mpi.h>
#include <unistd.h>

#include <algorithm>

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

 private:
  template <class T>
  static void sum_as(std::span<T> values, MPI_Datatype type) {
    in_pieces(values, [&](T* piece, int count) {
      MPI_Allreduce(MPI_IN_PLACE, piece, count, type, MPI_SUM, MPI_COMM_WORLD);
    });
  }

  int rank_ = 0;
  int size_ = 1;
};

class Mpi final : public Transport {
 public:
  [[nodiscard]] std::vector<std::string> launcher(int ranks) const override {
    std::vector<std::string> command = {VEGA_MPIRUN, "-n", std::to_string(ranks), "--stdin", "none"};
    // vega shares out the cores itself.
    command.insert(command.end(), {"--oversubscribe", "--bind-to", "none"});
    // Otherwise each rank listens on every interface, even on one machine.
    command.insert(command.end(), {"--mca", "pml", "ob1", "--mca", "btl", "self,sm"});
    if (::geteuid() == 0) command.emplace_back("--allow-run-as-root");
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
  registry.add<vega::Transport, vega::Mpi>("Mpi", "Ranks that Open MPI's mpirun starts.");
}
