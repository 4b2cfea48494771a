#include "data/chain.hpp"

#include <algorithm>

#include "data/machine.hpp"
#include "vega/class_factory.hpp"

namespace vega::data {
namespace {

ImageFormat format_of(const InputSpec& input) {
  const Shape& shape = input.shape;
  if (shape.size() != 3) return {input.dtype, static_cast<int>(element_count(shape))};
  return {input.dtype, static_cast<int>(shape[0]), static_cast<int>(shape[1]), static_cast<int>(shape[2])};
}

}  // namespace

Chain::Chain(const ClassFactory& factory, const InputSpec& input, const Value& transforms, bool augment)
    : input_(format_of(input)), output_(input) {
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
    const std::optional<Value> stand_in = transform->stand_in(format());
    if (stand_in && !augment) {
      for (const Value& other : stand_in->as_list()) add(factory, other, true);
      return;
    }
    random_ = random_ || stand_in.has_value();
    if (const auto* rescaling = dynamic_cast<const Rescaling*>(transform.get())) {
      add_lines(rescaling->lines(format()));
    } else {
      add_stage(std::move(transform));
    }
  } catch (const InputError& error) {
    throw InputError(spec.type.origin(), "{}: {}", spec.type, error.what());
  }
  listed_.push_back(entry);
}

void Chain::add_stage(std::unique_ptr<Transform> transform) {
  const ImageFormat output = transform->output(format());
  if (std::min({output.channels, output.height, output.width}) < 1 ||
      1.0 * output.channels * output.height * output.width > kMostSampleElements) {
    throw InputError(Origin{}, "it would give {}x{}x{} numbers, and a sample must have 1 to {}",
                     output.channels, output.height, output.width, kMostSampleElements);
  }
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

}  // namespace vega::data
