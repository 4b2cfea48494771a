#pragma once

#include <map>

#include "vega/class_factory.hpp"
#include "vega/data_source.hpp"
#include "vega/model.hpp"
#include "vega/pipeline.hpp"

namespace vega::contract {

/// What the classes of one library are checked on.
class Rig {
 public:
  Rig(const std::filesystem::path& library, const std::filesystem::path& config_file);

  /// The first map or bare name in the config that names the class, or null.
  [[nodiscard]] Value mention(const ClassInfo& info) const;
  /// With the parameters of its `mention`.
  [[nodiscard]] ClassSpec spec(const ClassInfo& info) const;
  /// What the first step that has it holds under a dotted path. It is a breach if none has.
  [[nodiscard]] const Value& first(std::string_view path) const;

  /// Open.
  const DataSource& data();
  /// With fresh weights.
  const Model& model();
  /// The first of the training split.
  Batch batch();
  /// The files and folders beside the config.
  [[nodiscard]] std::vector<std::filesystem::path> neighbours() const;
  /// Returns the file's path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;
  /// To run the config as the task `id`, on one worker and quietly.
  [[nodiscard]] PipelineOptions options(const std::string& id) const;

  const std::filesystem::path library;
  const std::filesystem::path config_file;
  const std::filesystem::path folder;
  const Value config;
  const ClassFactory factory;
  /// Of the unbroken run, once it has ended.
  std::filesystem::path task;
  Value::List events;

 private:
  std::unique_ptr<DataSource> data_;
  std::optional<Model> model_;
};

/// Throws at the first breach.
using Check = void (*)(Rig& rig, const ClassInfo& info);
/// By kind.
using Checks = std::map<std::string_view, Check>;
Checks numeric_checks();
Checks input_checks();

inline void expect(bool holds, const std::string& breach) {
  if (!holds) throw std::logic_error(breach);
}

}  // namespace vega::contract
