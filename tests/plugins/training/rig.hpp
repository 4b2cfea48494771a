#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tests/support/support.hpp"
#include "vega/trainer.hpp"

namespace vega::test {

/// Runs `work` on one thread for each rank, and throws the first rank's exception.
void on_ranks(int count, const std::function<void(Collective&)>& work);

/// The built-in classes and one more.
template <class Kind, class Class>
ClassFactory factory_with(const std::string& name) {
  ClassFactory classes = ClassFactory::standard();
  Registry registry;
  registry.add<Kind, Class>(name, "");
  classes.add(std::move(registry), "this test");
  return classes;
}

/// A net with batch norm and dropout on small images, as an overlay for `Rig`.
extern const std::string kConvNet;

/// A step's dataset, model and trainer: by default a small MLP on synthetic rows.
class Rig {
 public:
  /// Each overlay is YAML with any of `dataset`, `model` and `trainer`. A `model` replaces the one before it.
  Rig(std::initializer_list<std::string> overlays, const ClassFactory& classes = factory());

  /// One that writes into this rig's folder.
  [[nodiscard]] Trial trial() const;
  [[nodiscard]] std::unique_ptr<Training> open(const Resources& resources = {}) const;
  /// From the checkpoint of `epoch` in the folder of `source`.
  [[nodiscard]] std::unique_ptr<Training> reopen(const Rig& source, int epoch,
                                                 const Resources& resources = {}) const;
  /// Trains a new trial to its end.
  EpochResult run(const Resources& resources = {}) const;  // NOLINT(modernize-use-nodiscard)
  /// The same on several ranks, which must all report the same scores.
  EpochResult run_on_ranks(int ranks) const;  // NOLINT(modernize-use-nodiscard)

  [[nodiscard]] std::filesystem::path checkpoint(int epoch) const;
  /// With the optimizer's state.
  [[nodiscard]] Weights saved(int epoch) const;

  TempFolder folder;
  Value step;
  DataSource data;
  Graph graph;
  ModelContext context;
  std::unique_ptr<Trainer> trainer;
};

}  // namespace vega::test
