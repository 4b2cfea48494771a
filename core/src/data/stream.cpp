#include "data/stream.hpp"

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "data/machine.hpp"
#include "data/parallel.hpp"

namespace vega::data {
namespace {

/// A lighter batch, or one that is only copied, is made faster than it is handed to another thread.
constexpr std::size_t kLeastSharedBytes = std::size_t{128} << 10U;

/// Makes any one of a rank's batches.
class BatchMaker {
 public:
  BatchMaker(Pass pass, const StreamOptions& options)
      : pass_(std::move(pass)), options_(options), rng_(options.rng.derive("augment")) {
    const std::int64_t rows = std::min(pass_.batch_size, std::ssize(pass_.order));
    for (const InputSpec& input : pass_.signature.inputs) {
      row_bytes_.push_back(element_count(input.shape) * size_of(input.dtype));
      shapes_.push_back(input.batch_shape(rows));
    }
    for (const Chain& chain : pass_.chains) scratch_bytes_ = std::max(scratch_bytes_, chain.scratch_bytes());
  }

  [[nodiscard]] std::int64_t batch_count() const {
    return (std::ssize(pass_.order) + step_size() - 1) / step_size();
  }
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_bytes_; }
  [[nodiscard]] bool is_heavy() const {
    return options_.with_inputs && !pass_.chains[0].is_empty() &&
           shapes_[0][0] * row_bytes_[0] >= kLeastSharedBytes;
  }

  /// This rank's samples at a step. A short step is shared evenly, but by fewer ranks if one would be left
  /// with a single sample, which batch normalisation cannot train on.
  [[nodiscard]] std::span<const std::int32_t> samples(std::int64_t step) const {
    const std::int64_t first = step * step_size();
    const std::int64_t count = std::min(step_size(), std::ssize(pass_.order) - first);
    const std::int64_t needed = (count + pass_.batch_size - 1) / pass_.batch_size;
    const std::int64_t sharing = std::clamp<std::int64_t>(count / 2, needed, options_.ranks);
    const auto start = [&](std::int64_t rank) {
      return ((std::min(rank, sharing) * count) + sharing - 1) / sharing;
    };
    return std::span(pass_.order)
        .subspan(first + start(options_.rank), start(options_.rank + 1) - start(options_.rank));
  }

  /// Gives `batch` its tensors, unless it still has them: the caller may have changed anything.
  void shape(Batch& batch, std::int64_t size) const {
    const auto fit = [](Tensor& tensor, DType dtype, std::span<const std::int64_t> shape, std::size_t row) {
      if (tensor.dtype == dtype && std::ranges::equal(tensor.shape, shape) &&
          tensor.bytes.size() == shape[0] * row)
        return;
      tensor = Tensor(dtype, {shape.begin(), shape.end()});
    };
    const Signature& signature = pass_.signature;
    batch.size = size;
    batch.samples.resize(size);
    batch.inputs.resize(options_.with_inputs ? shapes_.size() : 0);
    for (std::size_t i = 0; i < batch.inputs.size(); ++i) {
      fit(batch.inputs[i], signature.inputs[i].dtype, shapes_[i], row_bytes_[i]);
    }
    const bool labelled = signature.task == Task::classification;
    const std::array targets{shapes_[0][0], signature.outputs};
    fit(batch.targets, labelled ? DType::i64 : DType::f32, std::span(targets).first(labelled ? 1 : 2),
        pass_.columns.back().stride);
  }

  /// Writes `samples` into the rows from `row` on.
  void fill(Batch& batch, std::size_t row, std::span<const std::int32_t> samples, std::byte* scratch) const {
    for (std::size_t i = 0; i < batch.inputs.size(); ++i) {
      const Column& column = pass_.columns[i];
      std::byte* out = batch.inputs[i].bytes.data() + (row * row_bytes_[i]);
      if (pass_.chains[i].is_empty()) {
        gather(column, samples, out);
        continue;
      }
      for (std::size_t k = 0; k < samples.size(); ++k, out += row_bytes_[i]) {
        const std::int32_t index = pass_.indices[samples[k]];
        if (pass_.pictures != nullptr) {
          pass_.pictures->run(samples[k], out, rng_.derive(index));
          continue;
        }
        if (k + 2 < samples.size()) prefetch(column, pass_.indices[samples[k + 2]]);
        pass_.chains[i].run(column.at(index), out, scratch, rng_.derive(index));
      }
    }
    const Column& targets = pass_.columns.back();
    gather(targets, samples, batch.targets.bytes.data() + (row * targets.stride));
    std::ranges::copy(samples, batch.samples.data() + row);
  }

 private:
  [[nodiscard]] std::int64_t step_size() const { return pass_.batch_size * options_.ranks; }

  static void prefetch(const Column& column, std::int32_t index) {
    constexpr std::size_t kMostFetched = 4096;
    for (std::size_t offset = 0; offset < std::min(column.stride, kMostFetched); offset += kCacheLine) {
      __builtin_prefetch(column.at(index) + offset, 0, 2);
    }
  }

  void gather(const Column& column, std::span<const std::int32_t> samples, std::byte* out) const {
    const auto copy = [&](auto stride) {
      for (const std::int32_t sample : samples) {
        std::memcpy(out, column.data + (pass_.indices[sample] * stride), stride);
        out += stride;
      }
    };
    // With a length known at compile time, a label is one move.
    if (column.stride == sizeof(std::int64_t)) return copy(std::integral_constant<std::size_t, 8>());
    copy(column.stride);
  }

  Pass pass_;
  StreamOptions options_;
  Rng rng_;
  std::vector<Shape> shapes_;
  std::vector<std::size_t> row_bytes_;
  std::size_t scratch_bytes_ = 0;
};

/// Makes each batch when it is asked for, in the caller's thread.
class SerialStream final : public BatchStream {
 public:
  explicit SerialStream(BatchMaker maker) : maker_(std::move(maker)), scratch_(maker_.scratch_bytes()) {}

  [[nodiscard]] std::int64_t batch_count() const override { return maker_.batch_count(); }

  Batch* next() override {
    if (step_ == batch_count()) return nullptr;
    const auto samples = maker_.samples(step_++);
    maker_.shape(batch_, std::ssize(samples));
    maker_.fill(batch_, 0, samples, scratch_.data());
    return &batch_;
  }

 private:
  BatchMaker maker_;
  std::vector<std::byte> scratch_;
  Batch batch_;
  std::int64_t step_ = 0;
};

/// Makes the next batch while the caller works on the present one. The caller is one of the threads, and
/// helps with what is left when it asks.
class PrefetchingStream final : public BatchStream {
 public:
  PrefetchingStream(BatchMaker maker, int threads)
      : maker_(std::move(maker)), scratch_(threads * maker_.scratch_bytes()), arena_(threads) {
    start();
  }
  ~PrefetchingStream() noexcept override {
    try {
      finish();
    } catch (...) {  // NOLINT(bugprone-empty-catch): nobody asked for the batch that failed.
    }
  }

  [[nodiscard]] std::int64_t batch_count() const override { return maker_.batch_count(); }

  Batch* next() override {
    if (step_ == batch_count()) return nullptr;
    finish();
    Batch& ready = batches_[step_++ % 2];
    start();
    return &ready;
  }

 private:
  void start() {
    if (step_ == batch_count()) return;
    baton_.pass();
    arena_.execute([&] {
      tasks_.run([this, step = step_] {
        baton_.take();
        const boost::scope::scope_exit ended([this] { baton_.pass(); });
        make(step);
      });
    });
  }
  void finish() {
    const boost::scope::scope_exit joined([this] { baton_.take(); });
    arena_.execute([&] { tasks_.wait(); });
  }

  void make(std::int64_t step) {
    constexpr std::size_t kGrain = 8;
    Batch& batch = batches_[step % 2];
    const auto samples = maker_.samples(step);
    maker_.shape(batch, std::ssize(samples));
    in_parallel(tbb::blocked_range<std::size_t>(0, samples.size(), kGrain), [&](const auto& rows) {
      const std::size_t slot = tbb::this_task_arena::current_thread_index();
      maker_.fill(batch, rows.begin(), samples.subspan(rows.begin(), rows.size()),
                  scratch_.data() + (slot * maker_.scratch_bytes()));
    });
  }

  BatchMaker maker_;
  std::vector<std::byte> scratch_;
  std::array<Batch, 2> batches_;
  std::int64_t step_ = 0;
  Baton baton_;
  tbb::task_arena arena_;
  tbb::task_group tasks_;
};

}  // namespace

std::unique_ptr<BatchStream> make_stream(Pass pass, const StreamOptions& options) {
  BatchMaker maker(std::move(pass), options);
  const int threads = maker.is_heavy() ? usable_threads(options.threads) : 1;
  if (threads > 1) return std::make_unique<PrefetchingStream>(std::move(maker), threads);
  return std::make_unique<SerialStream>(std::move(maker));
}

}  // namespace vega::data
