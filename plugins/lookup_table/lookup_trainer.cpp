#include <algorithm>
#include <map>
#include <mutex>

#include "plugins/lookup_table/row_claims.hpp"
#include "plugins/lookup_table/table.hpp"
#include "vega/files.hpp"
#include "vega/plugin.hpp"
#include "vega/trainer.hpp"

namespace vega::lookup {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCheckpoint = "row.json";

/// A trainer is made anew for each job, so what is slow to read is kept for the life of the process.
class Cache {
 public:
  const Table& table(const fs::path& yaml) {
    const std::scoped_lock lock(mutex_);
    const auto found = tables_.find(yaml);
    return found != tables_.end() ? found->second
                                  : tables_.emplace(yaml, Description::read(yaml)).first->second;
  }

  std::size_t claim(const Table& table, const Trial& trial) {
    const std::scoped_lock lock(mutex_);
    // Trials may read different tables, if the table is searched too.
    const std::string name = fmt::format("used-rows-{}", table.description().file.filename().string());
    const fs::path file = trial.folder.parent_path() / fs::path(name).replace_extension(".bin");
    const auto [entry, fresh] = claims_.try_emplace(file, file, table.rows());
    if (fresh) fs::create_directories(file.parent_path());
    return entry->second.claim(
        trial.id, [&](const std::vector<bool>& used) { return table.nearest(columns_of(trial), used); });
  }

  static Value columns_of(const Trial& trial) {
    Value::Map entries = trial.hyperparameters.as_map();
    std::erase_if(entries, [](const auto& entry) { return entry.first.starts_with("trainer."); });
    return entries;
  }

 private:
  std::mutex mutex_;
  std::map<fs::path, Table> tables_;
  std::map<fs::path, RowClaims> claims_;
};

Cache& cache() {
  static Cache instance;
  return instance;
}

/// A cost's name as a metric. The others are taken by columns of `trials.csv`.
std::string cost_name(const Description& description, const std::string& cost) {
  constexpr std::string_view kTaken[] = {"trial", "status", "epochs", "seconds", "value"};
  const bool taken =
      std::ranges::count(kTaken, cost) + std::ranges::count(description.columns, cost, &Column::name) > 0;
  return taken ? "cost_" + cost : cost;
}

class Lookup final : public Training {
 public:
  Lookup(const Table& table, Trial trial) : table_(table), trial_(std::move(trial)), row_(find_row()) {}

  EpochResult advance(int /*target*/) override {
    if (!saved_) write_file(trial_.folder / kCheckpoint, to_json(Value::Map{{"row", row_}}));
    saved_ = true;
    ++trial_.epoch;
    return {trial_.epoch, validate(), kCheckpoint};
  }

  Metrics validate() override {
    const Description& description = table_.description();
    Metrics metrics{{"value", table_.value(row_, std::max(1, trial_.epoch))}};
    for (std::size_t i = 0; i < description.costs.size(); ++i)
      metrics[cost_name(description, description.costs[i])] = table_.cost(row_, i);
    return metrics;
  }

 private:
  [[nodiscard]] std::size_t find_row() const {
    if (!trial_.checkpoint.empty()) {
      const std::int64_t row = parse_json(read_file(trial_.checkpoint)).required("row").as_int();
      if (std::cmp_less(row, table_.rows()) && row >= 0) return row;
      throw InputError(Origin{trial_.checkpoint}, "the table has no row {}", row);
    }
    if (table_.description().epochs > 0) return cache().claim(table_, trial_);
    return table_.nearest(Cache::columns_of(trial_), {});
  }

  const Table& table_;
  Trial trial_;
  std::size_t row_;
  bool saved_ = trial_.checkpoint == trial_.folder / kCheckpoint;
};

class LookupTable final : public Trainer {
 public:
  struct Params {
    fs::path table;
    std::optional<int> epochs;

    void describe(Schema& s) {
      s.field("table", table, "The YAML file that describes the table.").required().existing();
      s.field("epochs", epochs, "The length of a training. Default: that of the table's curves.").at_least(1);
    }
  };

  explicit LookupTable(const Params& params)
      : table_(cache().table(params.table)),
        epochs_(params.epochs.value_or(std::max(1, table_.description().epochs))) {}

  [[nodiscard]] TrainerTraits traits() const override {
    const Description& description = table_.description();
    const Objective value{"value", description.maximize};
    TrainerTraits traits{epochs_, {value}, value};
    for (const std::string& cost : description.costs)
      traits.metrics.push_back({cost_name(description, cost), false});
    return traits;
  }

  [[nodiscard]] std::unique_ptr<Training> open(Trial trial, const Resources& /*resources*/) const override {
    return std::make_unique<Lookup>(table_, std::move(trial));
  }

 private:
  const Table& table_;
  int epochs_;
};

}  // namespace
}  // namespace vega::lookup

VEGA_PLUGIN(registry) {
  registry.add<vega::Trainer, vega::lookup::LookupTable>(
      "LookupTable",
      "Trains nothing: reads each trial's results from a table, for comparing search algorithms.");
}
