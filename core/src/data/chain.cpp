#include "data/chain.hpp"

#include <algorithm>
#include <array>

#include "data/machine.hpp"
#include "vega/class_factory.hpp"
#include "vega/image_dataset.hpp"

namespace vega::data {
namespace {

ImageFormat format_of(const InputSpec& input) {
  const Shape& shape = input.shape;
  if (shape.size() != 3) return {input.dtype, static_cast<int>(element_count(shape))};
  return {input.dtype, static_cast<int>(shape[0]), static_cast<int>(shape[1]), static_cast<int>(shape[2])};
}

ImageFormat checked_output(const Transform& transform, const ImageFormat& input) {
  const ImageFormat output = transform.output(input);
  if (std::min({output.channels, output.height, output.width}) < 1 ||
      1.0 * output.channels * output.height * output.width > kMostSampleElements) {
    throw InputError(Origin{}, "it would give {}x{}x{} numbers, and a sample must have 1 to {}",
                     output.channels, output.height, output.width, kMostSampleElements);
  }
  return output;
}

}  // namespace

Chain::Chain(const ClassFactory& factory, const InputSpec& input, const Value& transforms, bool augment,
             bool any_size)
    : input_(format_of(input)), output_(input) {
  // Larger than any crop and of another aspect, so that no stand-in is left out as needless.
  constexpr ImageFormat kLarge{.height = 3001, .width = 4001};
  if (any_size) other_size_ = {input_.dtype, input_.channels, kLarge.height, kLarge.width};
  if (!transforms.is_null()) {
    for (const Value& entry : Codec<std::vector<Value>>::read(transforms)) add(factory, entry, augment);
  }
  if (format().dtype == DType::u8) add_lines({{.scale = 1.0 / 255}});

  const ImageFormat& last = format();
  output_.dtype = last.dtype;
  if (last.channels != input_.channels || last.height != input_.height || last.width != input_.width) {
    output_.shape = {last.channels, last.height, last.width};
  }
}

void Chain::add(const ClassFactory& factory, const Value& entry, bool augment) {
  const ClassSpec spec = ClassSpec::flat(entry);
  std::unique_ptr<Transform> transform = factory.create<Transform>(spec);
  try {
    if (format().dtype == DType::i64) throw InputError("it does not apply to an input of integers");
    const std::optional<Value> stand_in = transform->stand_in(other_size_.value_or(format()));
    if (stand_in && !augment) {
      for (const Value& other : stand_in->as_list()) add(factory, other, true);
      return;
    }
    if (other_size_ && fixed_end_ == stages_.size() && !transform->reduction().is_null()) {
      add_stage(factory.create<Transform>(ClassSpec::flat(transform->reduction())));
      ++fixed_end_;
    }
    random_ = random_ || stand_in.has_value();
    if (const auto* rescaling = dynamic_cast<const Rescaling*>(transform.get())) {
      add_lines(rescaling->lines(format()));
    } else {
      const std::optional<ImageFormat> before = other_size_;
      add_stage(std::move(transform));
      const bool fixed = !random_ && fixed_end_ + 1 == stages_.size() && format().dtype == DType::u8;
      fixed_end_ += fixed ? 1 : 0;
      if (fixed || before != other_size_) shaping_.push_back(entry);
    }
  } catch (const InputError& error) {
    throw InputError(spec.type.origin(), "{}: {}", spec.type, error.what());
  }
  listed_.push_back(entry);
}

void Chain::add_stage(std::unique_ptr<Transform> transform) {
  const ImageFormat output = checked_output(*transform, format());
  if (other_size_) other_size_ = transform->output(*other_size_);
  if (!transform->works_in_place() || output != format()) first_direct_ = stages_.size();
  largest_ = std::max(largest_, whole_lines(output.bytes()));
  stages_.push_back({std::move(transform), output});
}

void Chain::add_lines(const std::vector<Rescaling::Line>& lines) {
  if (stages_.empty() || dynamic_cast<FusedRescaling*>(stages_.back().transform.get()) == nullptr) {
    add_stage(std::make_unique<FusedRescaling>(format().channels));
  }
  static_cast<FusedRescaling&>(*stages_.back().transform).append(lines);
}

void Chain::run(const std::byte* sample, std::byte* result, std::byte* scratch, Rng rng) const {
  ImageIn in{input_, sample};
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const ImageOut out{stages_[i].output, i >= first_direct_ ? result : scratch + (i % 2 * largest_)};
    stages_[i].transform->apply(in, out, rng);
    in = {stages_[i].output, out.data};
  }
}

std::size_t Chain::prepare(Picture& picture, const std::filesystem::path& file) const {
  const Origin origin{file.string()};
  std::size_t count = 0;
  std::size_t least_bytes = picture.bytes();
  ImageFormat last = picture;
  try {
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      last = checked_output(*stages_[i].transform, last);
      if (i >= fixed_end_ || last.bytes() > least_bytes) continue;
      count = i + 1;
      least_bytes = last.bytes();
    }
  } catch (const InputError& error) {
    throw InputError(origin, "the transforms cannot take its {}x{} pixels: {}", picture.height, picture.width,
                     error.what());
  }
  if (last != format()) {
    throw InputError(
        origin,
        "the transforms make it {}x{} pixels, but others {}x{}; add a crop, or Resize to [height, width]",
        last.height, last.width, format().height, format().width);
  }
  thread_local Picture next;
  Rng unused(0);
  for (const Stage& stage : std::span(stages_).first(count)) {
    stage.transform->apply(picture.view(), next.reshape(stage.transform->output(picture)), unused);
    std::swap(picture, next);
  }
  return count;
}

void Chain::finish(ImageIn prepared, std::size_t stages_done, std::byte* result, Rng rng) const {
  thread_local std::array<Picture, 2> scratch;
  for (std::size_t i = stages_done; i < stages_.size(); ++i) {
    const ImageFormat next = stages_[i].transform->output(prepared);
    const ImageOut out = i + 1 == stages_.size() ? ImageOut{next, result} : scratch.at(i % 2).reshape(next);
    stages_[i].transform->apply(prepared, out, rng);
    prepared = {next, out.data};
  }
}

}  // namespace vega::data
