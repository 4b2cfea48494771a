// The out-of-line members of the interfaces, so that each has its one vtable in the core library.

#include "vega/collective.hpp"
#include "vega/exporter.hpp"
#include "vega/refitter.hpp"
#include "vega/search_algorithm.hpp"
#include "vega/trainer.hpp"

namespace vega {
namespace {

class Alone final : public Collective {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  void sum(std::span<float> /*values*/) override {}
  void sum(std::span<double> /*values*/) override {}
  void broadcast(std::span<std::byte> /*bytes*/) override {}
};

}  // namespace

Component::~Component() = default;
Collective::~Collective() = default;
Transport::~Transport() = default;
Training::~Training() = default;
Trainer::~Trainer() = default;
Evaluator::~Evaluator() = default;
Exporter::~Exporter() = default;
Refitter::~Refitter() = default;
SearchSpace::~SearchSpace() = default;
SearchAlgorithm::~SearchAlgorithm() = default;

Collective& alone() {
  static Alone instance;
  return instance;
}

Metrics Training::validate() { return {}; }

void Trainer::advance_together(std::span<Training* const> group, int target, const GroupSink& sink) const {
  for (std::size_t member = 0; member < group.size(); ++member) {
    EpochResult result;
    try {
      result = group[member]->advance(target);
    } catch (const std::exception& error) {
      sink(member, nullptr, &error);
      continue;
    }
    sink(member, &result, nullptr);
  }
}

}  // namespace vega
