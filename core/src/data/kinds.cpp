// The out-of-line members of the data interfaces.

#include "data/rescale.hpp"
#include "vega/advisor.hpp"
#include "vega/data_source.hpp"
#include "vega/raw_input.hpp"
#include "vega/transform.hpp"

namespace vega {

BatchStream::~BatchStream() = default;
Advisor::~Advisor() = default;
Dataset::~Dataset() = default;
SampleReader::~SampleReader() = default;
Transform::~Transform() = default;
Augmentation::~Augmentation() = default;
Rescaling::~Rescaling() = default;

std::optional<Value> Augmentation::stand_in(const ImageFormat& /*input*/) const { return Value::List{}; }

ImageFormat Rescaling::output(const ImageFormat& input) const {
  return data::FusedRescaling(input.channels).output(input);
}

void Rescaling::apply(const ImageIn& in, const ImageOut& out, Rng& rng) const {
  data::FusedRescaling alone(in.channels);
  alone.append(lines(in));
  alone.apply(in, out, rng);
}

}  // namespace vega
