#include "pipesteps/deploy/calibration.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <tuple>

namespace vega::deploy {
namespace {

/// Sees the same values twice: first for their bounds, then to count them.
class Histogram {
 public:
  void bound(std::span<const float> values) {
    // A bound for each place in a block makes this vector code. A value that is not finite poisons its sum.
    Block<float> lows{};
    Block<float> highs{};
    Block<float> zeros{};
    for_blocks(values, [&](std::span<const float> block) {
      for (std::size_t i = 0; i < block.size(); ++i) {
        const float value = block[i];
        lows[i] = std::min(value, lows[i]);
        highs[i] = std::max(value, highs[i]);
        zeros[i] += value * 0;
      }
    });
    if (std::ranges::count(zeros, 0) != kBlock)
      throw std::runtime_error("the model's results on the training data are not finite");
    low_ = std::min(low_, std::ranges::min(lows));
    high_ = std::max(high_, std::ranges::max(highs));
  }

  void count(std::span<const float> values) {
    const float bins_per_unit = kBins / std::max(high_ - low_, 1e-30F);
    Block<int> bins{};
    for_blocks(values, [&](std::span<const float> block) {
      // Every range holds zero exactly, so zeros add no error. Their many bins spare waiting for one.
      for (int i = 0; i < std::ssize(block); ++i) {
        const int bin = std::clamp(static_cast<int>((block[i] - low_) * bins_per_unit), 0, kBins - 1);
        bins[i] = block[i] != 0 ? bin : kBins + i;
      }
      for (const int bin : std::span(bins).first(block.size())) ++counts_[bin];
    });
  }

  /// Clipping the rarest values buys finer steps for the others.
  [[nodiscard]] Value best_range() const {
    constexpr int kTries = 50;
    double low = low_;
    double high = high_;
    double least = error(low, high);
    const auto consider = [&](double other_low, double other_high) {
      if (const double other = error(other_low, other_high); other < least)
        std::tie(least, low, high) = std::tuple(other, other_low, other_high);
    };
    for (int step = kTries - 1; step > 0; --step) {
      consider(low, 1.0 * high_ * step / kTries);
      consider(1.0 * low_ * step / kTries, high);
    }
    return Value::List{low, high};
  }

 private:
  static constexpr int kBins = 2048;
  static constexpr int kBlock = 256;
  template <class Item>
  using Block = std::array<Item, kBlock>;

  static void for_blocks(std::span<const float> values, const auto& visit) {
    for (std::size_t first = 0; first < values.size(); first += kBlock)
      visit(values.subspan(first, std::min<std::size_t>(kBlock, values.size() - first)));
  }

  [[nodiscard]] double error(double low, double high) const {
    const double rounding = std::pow((high - low) / 255, 2) / 12;
    double sum = 0;
    for (int bin = 0; bin < kBins; ++bin) {
      const double value = low_ + ((bin + 0.5) * (high_ - low_) / kBins);
      const double clipped = value - std::clamp(value, low, high);
      sum += counts_[bin] * ((clipped * clipped) + rounding);
    }
    return sum;
  }

  float low_ = 0;
  float high_ = 0;
  std::vector<std::int64_t> counts_ = std::vector<std::int64_t>(kBins + kBlock);
};

}  // namespace

std::vector<Batch> draw_samples(const DataSource& data, const Graph& graph, std::int64_t count,
                                const Rng& rng) {
  constexpr std::int64_t kValuesAtOnce = 1 << 21;
  std::int64_t values = 0;
  for (const Node& node : graph.nodes()) values += element_count(node.shape);
  const std::int64_t size = std::max<std::int64_t>(kValuesAtOnce / values, 1);

  std::vector<Batch> batches;
  const auto stream = data.stream(Split::train, {.rng = rng, .keep_last = true});
  for (const Batch* batch = nullptr; count > 0 && (batch = stream->next()) != nullptr;) {
    for (std::int64_t first = 0; first < batch->size && count > 0; first += size)
      count -= batches.emplace_back(part_of(*batch, first, std::min(size, count))).size;
  }
  return batches;
}

Value calibrate(const Engine& engine, const Model& model, const std::vector<Batch>& batches, int threads) {
  const std::vector<NodeId> inputs = model.graph.inputs();
  std::vector<NodeId> layers;
  for (NodeId id = 0; id < std::ssize(model.graph.nodes()); ++id) {
    if (!model.graph.node(id).inputs.empty()) layers.push_back(id);
  }
  Graph opened = model.graph;
  opened.set_outputs(layers);
  const std::int64_t size = std::ranges::max_element(batches, {}, &Batch::size)->size;
  const auto session = make_session(engine, opened, model.weights, {size, threads});

  std::map<NodeId, Histogram> histograms;
  for (const auto pass : {&Histogram::bound, &Histogram::count}) {
    for (const Batch& batch : batches) {
      const Plan::Outputs& results = session->infer(batch);
      for (std::size_t i = 0; i < layers.size(); ++i) std::invoke(pass, histograms[layers[i]], results[i]);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (batch.inputs[i].dtype == DType::f32)
          std::invoke(pass, histograms[inputs[i]], batch.inputs[i].as<float>());
      }
    }
  }
  Value::Map ranges;
  for (const auto& [id, histogram] : histograms)
    ranges.emplace_back(opened.node(id).name, histogram.best_range());
  return ranges;
}

}  // namespace vega::deploy
