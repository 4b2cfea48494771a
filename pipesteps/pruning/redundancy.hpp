#pragma once

#include <vector>

#include "pipesteps/pruning/calibration.hpp"
#include "vega/pruning.hpp"

namespace vega::pruning {

/// How well a model's channels can stand in for each other, in each layer that reads them.
class Redundancy {
 public:
  /// The units of a group in the order in which they are best removed.
  struct Ranking {
    std::vector<int> units;
    /// An estimate of the squared error in the model's outputs once the first 0, 1, 2, ... have gone.
    std::vector<double> errors;
  };

  /// The model and the map must outlive it.
  Redundancy(const Model& model, const ChannelMap& map, const Calibration& calibration);

  [[nodiscard]] Ranking rank(const ChannelGroup& group) const;
  /// The model with nothing reading the units that go, and their work handed to the channels that stay.
  [[nodiscard]] Model without(const UnitCounts& counts) const;

 private:
  /// One group of a layer. Its weights are `[outputs][units.size()][taps]`, from `offset` on.
  struct Reader {
    NodeId node = 0;
    Index offset = 0;
    Index taps = 1;
    /// The unit of each channel that it reads, and the channels' mean products.
    std::vector<int> units;
    Matrix moments;
    /// For each output, how much of an error in it reaches the model's outputs, as a ratio of squares.
    std::vector<double> gains;
  };

  [[nodiscard]] Matrix weight_products(const Reader& reader) const;

  const Model& model_;
  std::vector<Reader> readers_;
};

}  // namespace vega::pruning
