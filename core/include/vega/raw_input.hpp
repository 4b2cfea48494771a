#pragma once

// New data for a trained model: raw files in, batches of the model's inputs out.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "vega/dataset.hpp"

namespace vega {

struct RawOptions {
  std::filesystem::path path;
  /// Columns whose text is carried through beside the samples.
  std::vector<std::string> keep;
  std::int64_t batch_size = 256;
  int threads = 1;
};

struct ReaderContext {
  const ClassFactory& factory;
  /// Outlives the reader.
  const RawOptions& options;
};

/// Reads raw input piece by piece, and gives the samples that its dataset would. Its parameters are what
/// `Dataset::reader` returned.
class SampleReader : public Component {
 public:
  static constexpr std::string_view kKind = "sample_reader";
  using Context = ReaderContext;
  ~SampleReader() override;

  /// Of the samples as `read` gives them.
  [[nodiscard]] virtual std::vector<InputSpec> inputs() const = 0;
  /// Moves on to the next piece, of any size, and returns its number of samples: 0 at the end.
  virtual std::int64_t advance() = 0;
  /// Writes the inputs of one of the piece's samples. Called from several threads.
  virtual void read(std::int64_t index, const Sample& sample) const = 0;

  /// The names of what is carried through: `RawOptions::keep`, or such as the path of each image.
  [[nodiscard]] virtual std::vector<std::string> kept_names() const = 0;
  [[nodiscard]] virtual std::string kept(std::int64_t index, std::size_t column) const = 0;
};

/// A batch without targets. `kept[column][row]` goes with `RawInput::kept_names`.
struct RawBatch {
  Batch batch;
  std::vector<std::vector<std::string>> kept;
};

/// Streams a file or folder through a model's preprocessing, in order. Faults in it are InputErrors.
class RawInput {
 public:
  /// `recipe` is from `DataSource::input_recipe`.
  RawInput(const ClassFactory& factory, const Value& recipe, RawOptions options);
  ~RawInput();

  /// After the transforms, so as the model takes them.
  [[nodiscard]] std::vector<InputSpec> inputs() const;
  [[nodiscard]] std::vector<std::string> kept_names() const;
  /// Fills `into` with up to `batch_size` samples, reusing its memory. False at the end.
  bool next(RawBatch& into);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vega
