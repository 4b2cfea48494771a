// A callback that makes a trial go wrong on purpose.

#include <algorithm>
#include <csignal>
#include <thread>

#include "vega/callback.hpp"
#include "vega/files.hpp"
#include "vega/plugin.hpp"

namespace vega {
namespace {

class Trouble final : public Callback {
 public:
  struct Params {
    std::string action;
    std::vector<std::int64_t> trials;
    int epoch = 0;
    int batch = 0;
    std::optional<int> rank;
    std::filesystem::path once;

    void describe(Schema& s) {
      s.field("action", action, "").required().one_of({"throw", "crash", "kill", "hang", "hog", "dawdle"});
      s.field("trials", trials, "By default all.");
      s.field("epoch", epoch, "The epochs that come before it.");
      s.field("batch", batch, "The batches that come before it in an epoch.");
      s.field("rank", rank, "By default all.");
      s.field("once", once, "A file that it makes first, and that keeps it from happening again.");
    }
  };
  explicit Trouble(Params params) : params_(std::move(params)) {}

  void before_train_step(TrainingState& state) override {
    if (state.progress.epoch < params_.epoch || state.progress.batch < params_.batch) return;
    if (params_.rank.value_or(state.ranks.rank()) != state.ranks.rank()) return;
    if (!params_.trials.empty() && std::ranges::count(params_.trials, state.trial.id) == 0) return;
    if (!params_.once.empty()) {
      if (std::filesystem::exists(params_.once)) return;
      write_file(params_.once, "");
    }
    if (params_.action == "throw") throw std::runtime_error(fmt::format("trouble in {}", state.trial.id));
    if (params_.action == "crash") std::raise(SIGSEGV);
    if (params_.action == "kill") std::raise(SIGKILL);
    if (params_.action == "hog") hoard_.resize(std::size_t{600} << 20U, 'x');
    std::this_thread::sleep_for(std::chrono::milliseconds(params_.action == "dawdle" ? 20 : 600'000));
  }

 private:
  Params params_;
  std::string hoard_;
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) { registry.add<vega::Callback, vega::Trouble>("Trouble", "Makes a trial go wrong."); }
