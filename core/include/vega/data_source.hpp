#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "vega/batch.hpp"
#include "vega/component.hpp"
#include "vega/rng.hpp"
#include "vega/schema.hpp"
#include "vega/value.hpp"

namespace vega {

struct DataOptions {
  /// The run's seed, which alone decides the splits.
  std::uint64_t seed = 0;
  /// A search always holds out validation data, even with `train_portion: 1`.
  bool in_search = false;
  /// The folder that `open` will get, if it is known already.
  std::filesystem::path cache;
  /// A model that comes with weights has seen most folds, so it is never cross-validated.
  bool trained_before = false;
};

struct StreamOptions {
  /// Decides order and augmentation, with the sample's index. Derive it from the step and the epoch.
  Rng rng{0};
  int rank = 0;
  int ranks = 1;
  int threads = 1;
  /// Without, batches have only `size`, `targets` and `samples`: for a caller that holds the inputs already.
  bool with_inputs = true;
  /// Gives every training sample, whatever `drop_last` says, and even one that is alone in its batch.
  bool keep_last = false;
};

/// One pass over a split. The ranks' batches at a step are, together, the batch that one rank would get at
/// `ranks` times the batch size. All ranks get the same number of batches; the last may be short, or even
/// empty on some ranks. Validation and test samples come exactly once.
class BatchStream {
 public:
  virtual ~BatchStream();
  [[nodiscard]] virtual std::int64_t batch_count() const = 0;
  /// Null after the last batch. The batch is the caller's to change until the next call.
  virtual Batch* next() = 0;
};

/// A step's `dataset` section, checked: the dataset with its splits, transforms and batch sizes.
class DataSource {
 public:
  /// Reads no more of the files than their headers, so that a pipeline can be checked at once.
  DataSource(const ClassFactory& factory, const Value& section, const DataOptions& options);
  ~DataSource();

  /// The keys that every dataset takes beside its own.
  static std::vector<FieldInfo> fields();

  /// Of the samples after their transforms.
  [[nodiscard]] const Signature& signature() const;
  /// Zero for a split that the data does not have.
  [[nodiscard]] std::int64_t size(Split split) const;
  /// For each rank.
  [[nodiscard]] std::int64_t batch_size(Split split) const;
  /// Whether a sample can look different from pass to pass.
  [[nodiscard]] bool is_random(Split split) const;
  /// A checksum of the section and the options. Sources with equal keys give the same batches.
  [[nodiscard]] std::string key() const;
  /// The transforms that turn a raw sample into a model's input at test time, as a config lists them.
  [[nodiscard]] const Value& preprocessing() const;
  /// All that `RawInput` needs to treat new data as the test split is treated. It survives JSON.
  [[nodiscard]] Value input_recipe() const;

  /// More than 1 if a search scores by cross-validation. This source is then the first fold.
  [[nodiscard]] int folds() const;
  /// The same data with another fold as its validation split; open if this one is.
  [[nodiscard]] std::unique_ptr<DataSource> fold(int index) const;

  /// Decodes the data into the folder `cache`, unless a process has done so, and maps it. Must precede
  /// `fingerprint` and `stream`.
  void open(const std::filesystem::path& cache, int threads = 1);
  /// A short text that changes when the decoded samples do, and not when their files are only moved.
  [[nodiscard]] std::string fingerprint() const;
  /// The source must outlive the stream.
  [[nodiscard]] std::unique_ptr<BatchStream> stream(Split split, const StreamOptions& options) const;

 private:
  struct State;
  explicit DataSource(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace vega
