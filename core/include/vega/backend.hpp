#pragma once

// Running a model from the file that it was exported to.

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "vega/engine.hpp"

namespace vega {

struct SessionOptions {
  /// The largest batch that will come.
  std::int64_t batch_size = 1;
  int threads = 1;
};

/// Runs the files of one format.
class Backend : public Component {
 public:
  static constexpr std::string_view kKind = "backend";
  ~Backend() override;

  /// `graph` is the one that was exported, and must outlive the session. A file that cannot be loaded is an
  /// InputError that names it.
  [[nodiscard]] virtual std::unique_ptr<Session> load(const std::filesystem::path& file, const Graph& graph,
                                                      const SessionOptions& options) const = 0;
  /// What does the work, with its version.
  [[nodiscard]] virtual std::string library() const = 0;
  /// Whether the format holds a program, and so may be loaded only by whoever has just written it.
  [[nodiscard]] virtual bool runs_code() const;
};

/// Runs weights that are in memory. `graph` must outlive the session.
std::unique_ptr<Session> make_session(const Engine& engine, const Graph& graph, const Weights& weights,
                                      const SessionOptions& options);

/// A graph's inputs, under the names that the dataset gave them.
std::vector<InputSpec> input_specs(const Graph& graph);
/// `output`, `output_1` and so on.
std::string output_name(std::size_t position);
/// Zeros, with room for `size` samples.
Batch blank_batch(const Graph& graph, std::int64_t size);
/// A copy of the inputs of up to `count` samples, from `first` on.
Batch part_of(const Batch& batch, std::int64_t first, std::int64_t count);

/// Milliseconds for one sample: the median of the passes that fit into `seconds`, and of at least five.
double median_latency(Session& session, const Graph& graph, double seconds = 0.1);

}  // namespace vega
