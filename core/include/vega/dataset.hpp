#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "vega/batch.hpp"
#include "vega/component.hpp"
#include "vega/value.hpp"

namespace vega {

/// The room for one sample, filled with zeros, which a dataset writes into.
class Sample {
 public:
  /// Takes the place of each input, and last that of the target.
  explicit Sample(std::span<const std::span<std::byte>> places) : places_(places) {}

  /// An input, by its position in the signature. An image lies channels-last: row, column, channel.
  template <class T = float>
  [[nodiscard]] std::span<T> input(std::size_t position = 0) const {
    return {reinterpret_cast<T*>(places_[position].data()), places_[position].size() / sizeof(T)};
  }
  /// For classification.
  void set_label(std::int64_t label) const { input<std::int64_t>(places_.size() - 1)[0] = label; }
  /// For regression.
  [[nodiscard]] std::span<float> targets() const { return input(places_.size() - 1); }

 private:
  std::span<const std::span<std::byte>> places_;
};

/// What holds where the config is silent.
struct DatasetDefaults {
  std::int64_t batch_size = 64;
  /// As a config lists them. Validation and test get these without their augmentation.
  Value transforms;
  /// For validation and test, where they differ from those.
  Value scoring_transforms;
  /// Into how many folds a search divides the training data. With 1 it holds a part out.
  int folds = 1;
};

/// Where training data whose samples are not independent may be divided.
struct Boundaries {
  /// Rising indices, each of a sample that may begin a part. Empty if samples can be drawn one by one.
  std::vector<std::int64_t> starts;
  /// Whether validation must come later than all that is trained on.
  bool chronological = false;
};

struct DatasetContext {
  const ClassFactory& factory;
  /// The run's seed, for a dataset that draws its own test split.
  std::uint64_t seed = 0;
  /// Where a dataset may keep what it has fitted, for other processes. Empty while a config is checked.
  std::filesystem::path cache;
};

/// Samples by index. DataSource does the rest: caching, splitting, transforms, batches and ranks.
///
/// Its parameters are the keys under `common` that DataSource does not take itself. Those under a split
/// arrive with its name in front, as in `test.data_path`. The constructor runs for every trial, so it
/// should read no more than headers, and leave the rest to `load`.
class Dataset : public Component {
 public:
  static constexpr std::string_view kKind = "dataset";
  using Context = DatasetContext;
  ~Dataset() override;

  /// Of the samples as `read` gives them. Bytes (u8) reach the model as floats in [0, 1].
  [[nodiscard]] virtual Signature signature() const = 0;
  /// Zero for a split that the data does not have. Validation data is then drawn from the training split.
  [[nodiscard]] virtual std::int64_t size(Split split) const = 0;
  /// Called once for each sample while the cache is filled, in any order and from several threads.
  virtual void read(Split split, std::int64_t index, const Sample& sample) const = 0;

  /// Called before the first `read`, and not at all when the cache is already filled.
  virtual void load() {}
  /// The files that the samples come from. The cache is filled anew when one of them changes.
  [[nodiscard]] virtual std::vector<std::filesystem::path> files() const { return {}; }
  [[nodiscard]] virtual DatasetDefaults defaults() const { return {}; }
  [[nodiscard]] virtual Boundaries boundaries() const { return {}; }
  /// How raw input becomes samples: the `type` of a `SampleReader`, and its parameters, which hold all that
  /// was fitted to the training data. Null if there is no such reader.
  [[nodiscard]] virtual Value reader() const { return {}; }
  /// Whatever decides the samples beside parameters and files, such as the seed if that is used.
  [[nodiscard]] virtual std::string variant() const { return {}; }
};

}  // namespace vega
