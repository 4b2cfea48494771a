#pragma once

// Predictions from a bundle:
//
//     vega::Predictor model("tasks/run/output/model");
//     model.predict("new.csv", {"id"}, [&](const vega::Predicted& rows) { use(model.label(rows.classes[0]));
//     });

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "vega/batch.hpp"

namespace vega {

struct PredictorOptions {
  /// One of the bundle's formats, such as `native` or `onnx`. By default its first that can be run here.
  std::string backend;
  /// With 0, all cores.
  int threads = 0;
  /// The most samples that a thread runs at once. With 0, what suits the model's size.
  std::int64_t batch_size = 0;
  /// Libraries with classes that the bundle needs.
  std::vector<std::filesystem::path> plugins;
};

/// The predictions for consecutive samples.
struct Predicted {
  std::int64_t size = 0;
  /// The most probable class of each sample. Empty in a regression.
  std::vector<std::int64_t> classes;
  /// `Predictor::width` numbers for each sample: probabilities, or values in the target's own units.
  std::vector<double> values;
  /// `kept[column][sample]`: the columns that were asked for, or the path of each image.
  std::vector<std::vector<std::string>> kept;
};

/// Whatever is wrong with the bundle or the input is an InputError. Several threads may share one object.
class Predictor {
 public:
  /// `model` is a bundle or a task folder.
  explicit Predictor(const std::filesystem::path& model, const PredictorOptions& options = {});
  ~Predictor();

  [[nodiscard]] const Signature& signature() const;
  [[nodiscard]] std::int64_t width() const;
  /// The name of a class, or its number if it has none.
  [[nodiscard]] std::string label(std::int64_t index) const;

  /// For samples that have been preprocessed already, as `signature` describes them.
  [[nodiscard]] Predicted predict(const Batch& batch) const;
  /// Streams a raw table, image or folder of images. `sink` gets one batch at a time, in order.
  void predict(const std::filesystem::path& input, const std::vector<std::string>& keep,
               const std::function<void(const Predicted&)>& sink) const;
  /// The same as CSV: `prediction`, a classifier's `probability_<label>` for each class, then what is kept.
  void write_csv(const std::filesystem::path& input, const std::vector<std::string>& keep,
                 std::ostream& out) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace vega
