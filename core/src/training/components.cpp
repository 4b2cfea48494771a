// The out-of-line members of the kinds that a trainer is made of.

#include "vega/callback.hpp"
#include "vega/class_factory.hpp"
#include "vega/loss.hpp"
#include "vega/lr_scheduler.hpp"
#include "vega/metric.hpp"
#include "vega/optimizer.hpp"

namespace vega {

Callback::~Callback() = default;
Loss::~Loss() = default;
LrScheduler::~LrScheduler() = default;
Metric::~Metric() = default;
Optimizer::~Optimizer() = default;

bool Loss::averages() const { return true; }
bool LrScheduler::sets_momentum() const { return false; }

std::int64_t ScoringContext::width() const {
  return graph != nullptr ? element_count(graph->node(graph->outputs().at(0)).shape) : signature.outputs;
}

void Optimizer::apply_on_device(const Update& update, const DeviceArray& parameters,
                                const DeviceArray& gradients, std::span<const DeviceArray> state) const {
  std::vector<DeviceArray> arrays{gradients, parameters};
  arrays.insert(arrays.end(), state.begin(), state.end());
  const std::size_t size = parameters->size();
  std::vector<float> host(arrays.size() * size);
  const auto part = [&](std::size_t index) { return std::span(host).subspan(index * size, size); };

  for (std::size_t i = 0; i < arrays.size(); ++i) arrays[i]->download(part(i));
  apply(update, part(1), part(0), std::span(host).subspan(2 * size));
  for (std::size_t i = 1; i < arrays.size(); ++i) arrays[i]->upload(part(i));
}

std::unique_ptr<LrScheduler> make_lr_scheduler(const ClassFactory& factory, const Value& section,
                                               std::string_view default_type) {
  LrScheduler::Context context{factory};
  Value rest = section;
  if (section.is_map()) {
    if (!section["by_epoch"].is_null()) context.by_epoch = section["by_epoch"].as_bool();
    rest.erase("by_epoch");
  }
  return factory.create<LrScheduler>(ClassSpec::nested(rest, default_type), context);
}

}  // namespace vega
