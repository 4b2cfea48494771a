#include "vega/raw_input.hpp"

#include <tbb/task_arena.h>

#include <algorithm>

#include "data/chain.hpp"
#include "data/machine.hpp"
#include "data/parallel.hpp"
#include "vega/class_factory.hpp"
#include "vega/image_dataset.hpp"

namespace vega {
namespace {

std::size_t sample_bytes(const InputSpec& input) { return element_count(input.shape) * size_of(input.dtype); }

std::unique_ptr<SampleReader> make_reader(const ClassFactory& factory, const Value& recipe,
                                          const RawOptions& options) {
  if (recipe["reader"].is_null()) throw InputError("the model's dataset has no reader for new data");
  return factory.create<SampleReader>(ClassSpec::flat(recipe["reader"]), {factory, options});
}

}  // namespace

struct RawInput::State {
  State(const ClassFactory& factory, const Value& recipe, RawOptions given)
      : options(std::move(given)),
        reader(make_reader(factory, recipe, options)),
        images(dynamic_cast<const ImageReader*>(reader.get())),
        raw(reader->inputs()),
        kept_names(reader->kept_names()),
        arena(data::usable_threads(options.threads)) {
    for (const InputSpec& input : raw) {
      chains.emplace_back(factory, input, chains.empty() ? recipe["transforms"] : Value(), false,
                          images != nullptr);
    }
  }

  void shape(RawBatch& into) const {
    into.batch.size = 0;
    into.batch.inputs.resize(chains.size());
    for (std::size_t i = 0; i < chains.size(); ++i) {
      const InputSpec& input = chains[i].output();
      const Shape shape = input.batch_shape(options.batch_size);
      Tensor& tensor = into.batch.inputs[i];
      if (tensor.shape != shape || tensor.dtype != input.dtype) tensor = Tensor(input.dtype, shape);
    }
    into.kept.assign(kept_names.size(), {});
  }

  /// Writes the piece's samples from `first` up to `end` into the rows from `row` on.
  void fill(Batch& batch, std::int64_t row, std::int64_t first, std::int64_t end) const {
    if (images != nullptr) return fill_with_images(batch, row, first, end);
    std::vector<std::vector<std::byte>> buffers(raw.size());
    std::vector<std::span<std::byte>> places(raw.size());
    std::vector<std::byte> scratch(
        std::ranges::max_element(chains, {}, &data::Chain::scratch_bytes)->scratch_bytes());
    for (std::int64_t index = first; index < end; ++index, ++row) {
      const auto result = [&](std::size_t i) {
        const std::size_t size = sample_bytes(chains[i].output());
        return std::span(batch.inputs[i].bytes).subspan(row * size, size);
      };
      for (std::size_t i = 0; i < raw.size(); ++i) {
        if (!chains[i].is_empty()) buffers[i].resize(sample_bytes(raw[i]));
        places[i] = chains[i].is_empty() ? result(i) : std::span(buffers[i]);
        std::ranges::fill(places[i], std::byte{});
      }
      reader->read(index, Sample(places));
      for (std::size_t i = 0; i < raw.size(); ++i) {
        if (!chains[i].is_empty()) chains[i].run(places[i].data(), result(i).data(), scratch.data(), Rng(0));
      }
    }
  }

  void fill_with_images(Batch& batch, std::int64_t row, std::int64_t first, std::int64_t end) const {
    const data::Chain& chain = chains.front();
    Picture picture;
    for (std::int64_t index = first; index < end; ++index, ++row) {
      images->decode(index, picture);
      const std::size_t done = chain.prepare(picture, images->file(index));
      chain.finish(picture.view(), done, &batch.inputs[0].bytes[row * sample_bytes(chain.output())], Rng(0));
    }
  }

  void take(RawBatch& into, std::int64_t count) {
    // Small samples are made faster than they are handed to another thread.
    constexpr std::size_t kBytesPerTask = std::size_t{128} << 10U;
    const std::size_t grain = std::max<std::size_t>(kBytesPerTask / sample_bytes(raw[0]), 1);
    arena.execute([&] {
      data::in_parallel(tbb::blocked_range<std::int64_t>(0, count, grain), [&](const auto& part) {
        fill(into.batch, into.batch.size + part.begin(), position + part.begin(), position + part.end());
      });
    });
    for (std::size_t column = 0; column < into.kept.size(); ++column) {
      for (std::int64_t i = 0; i < count; ++i)
        into.kept[column].push_back(reader->kept(position + i, column));
    }
    into.batch.size += count;
    position += count;
  }

  RawOptions options;
  std::unique_ptr<SampleReader> reader;
  /// The reader, if its images differ in size.
  const ImageReader* images;
  std::vector<InputSpec> raw;
  std::vector<std::string> kept_names;
  tbb::task_arena arena;
  std::vector<data::Chain> chains;
  std::int64_t piece_size = 0;
  std::int64_t position = 0;
  bool ended = false;
};

RawInput::RawInput(const ClassFactory& factory, const Value& recipe, RawOptions options)
    : state_(std::make_unique<State>(factory, recipe, std::move(options))) {}

RawInput::~RawInput() = default;

std::vector<InputSpec> RawInput::inputs() const {
  std::vector<InputSpec> inputs;
  for (const data::Chain& chain : state_->chains) inputs.push_back(chain.output());
  return inputs;
}

std::vector<std::string> RawInput::kept_names() const { return state_->kept_names; }

bool RawInput::next(RawBatch& into) {
  State& state = *state_;
  state.shape(into);
  while (!state.ended && into.batch.size < state.options.batch_size) {
    if (state.position == state.piece_size) {
      state.piece_size = state.arena.execute([&] { return state.reader->advance(); });
      state.position = 0;
      state.ended = state.piece_size == 0;
    }
    state.take(into, std::min(state.options.batch_size - into.batch.size, state.piece_size - state.position));
  }
  return into.batch.size > 0;
}

}  // namespace vega
