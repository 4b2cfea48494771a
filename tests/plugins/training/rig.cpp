#include "tests/plugins/training/rig.hpp"

#include <algorithm>
#include <barrier>
#include <cmath>
#include <future>

#include "vega/model.hpp"

namespace vega::test {
namespace {

struct Meeting {
  explicit Meeting(int count) : barrier(count), offers(count) {}
  std::barrier<> barrier;
  std::vector<std::vector<std::byte>> offers;
};

class ThreadRank final : public Collective {
 public:
  ThreadRank(Meeting& meeting, int rank) : meeting_(meeting), rank_(rank) {}
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return static_cast<int>(meeting_.offers.size()); }
  void sum(std::span<float> values) override { add_up(values); }
  void sum(std::span<double> values) override { add_up(values); }
  void broadcast(std::span<std::byte> bytes) override {
    std::ranges::copy(exchange(bytes)[0], bytes.begin());
  }

 private:
  std::vector<std::vector<std::byte>> exchange(std::span<const std::byte> bytes) {
    meeting_.offers[rank_].assign(bytes.begin(), bytes.end());
    meeting_.barrier.arrive_and_wait();
    auto all = meeting_.offers;
    meeting_.barrier.arrive_and_wait();
    for (const auto& offer : all) {
      if (offer.size() != bytes.size()) throw std::logic_error("the ranks made different calls");
    }
    return all;
  }

  template <class T>
  void add_up(std::span<T> values) {
    const auto all = exchange(std::as_bytes(values));
    std::ranges::fill(values, 0);
    for (const auto& offer : all) {
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] += reinterpret_cast<const T*>(offer.data())[i];
    }
  }

  Meeting& meeting_;
  int rank_;
};

Value overlay_all(std::initializer_list<std::string> overlays) {
  Value step = yaml(R"(
dataset:
  type: Synthetic
  common: {shape: [6], classes: 3, train_size: 50, val_size: 21, test_size: 19, batch_size: 8, drop_last: false}
model: {type: Mlp, hidden: [9]}
trainer: {epochs: 3})");
  for (const std::string& text : overlays) {
    const Value overlay = yaml(text);
    if (overlay.contains("model")) step.erase("model");
    if (!overlay.is_null()) step = merge(step, overlay);
  }
  return step;
}

}  // namespace

const std::string kConvNet = R"(
dataset: {common: {shape: [2, 6, 6]}}
model:
  modules: [conv, pool, rest]
  conv: {type: ConvBnRelu, C_out: 5, kernel_size: 3, stride: 1, padding: 1}
  pool: {type: MaxPool2d, kernel_size: 2, stride: 2}
  rest: {type: Mlp, hidden: [7], dropout: 0.2})";

void on_ranks(int count, const std::function<void(Collective&)>& work) {
  Meeting meeting(count);
  std::vector<std::future<void>> ranks(count);
  for (int rank = 0; rank < count; ++rank) {
    ranks[rank] = std::async(std::launch::async, [&, rank] {
      ThreadRank own(meeting, rank);
      work(own);
    });
  }
  for (std::future<void>& rank : ranks) rank.get();
}

Rig::Rig(std::initializer_list<std::string> overlays, const ClassFactory& classes)
    : step(overlay_all(overlays)),
      data(classes, step["dataset"], {}),
      graph(build_graph(classes, step["model"], data.signature())),
      context{classes, &data, &graph},
      trainer(classes.create<Trainer>(ClassSpec::flat(step["trainer"], "Trainer"), context)) {
  data.open(folder / "cache");
}

Trial Rig::trial() const {
  return {
      .step_rng = Rng(1), .trial_rng = Rng(2), .folder = folder.path(), .horizon = trainer->traits().epochs};
}

std::unique_ptr<Training> Rig::open(const Resources& resources) const {
  return trainer->open(trial(), resources);
}

std::unique_ptr<Training> Rig::reopen(const Rig& source, int epoch, const Resources& resources) const {
  Trial paused = trial();
  paused.checkpoint = source.checkpoint(epoch);
  paused.epoch = epoch;
  return trainer->open(paused, resources);
}

EpochResult Rig::run(const Resources& resources) const {
  const std::unique_ptr<Training> training = open(resources);
  const int target = trainer->traits().epochs;
  EpochResult result;
  while (result.epoch < target) result = training->advance(target);
  return result;
}

EpochResult Rig::run_on_ranks(int ranks) const {
  std::vector<EpochResult> results(ranks);
  on_ranks(ranks, [&](Collective& own) { results[own.rank()] = run({.ranks = &own}); });
  for (int rank = 1; rank < ranks; ++rank) {
    EXPECT_EQ(results[rank].metrics, results[0].metrics);
    EXPECT_EQ(results[rank].checkpoint, "");
  }
  return results[0];
}

std::filesystem::path Rig::checkpoint(int epoch) const {
  return folder / fmt::format("checkpoint_{}.safetensors", epoch);
}

Weights Rig::saved(int epoch) const { return read_safetensors(checkpoint(epoch)).tensors; }

}  // namespace vega::test
