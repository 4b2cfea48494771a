#pragma once

#include <algorithm>
#include <set>

#include "tests/support/program.hpp"
#include "vega/files.hpp"

namespace vega::test {

/// A workplace for configs whose first step is the search `s`. Changes are YAML that is laid over a base.
class SearchTest : public testing::Test, public Workplace {
 protected:
  /// Searches the rate of a small network on made-up data.
  Outcome search_network(const std::string& changes, Words more = {}, const std::string& id = "t") const {
    return search(R"(
      dataset: {type: Synthetic, common: {shape: [16], classes: 4, train_size: 128, val_size: 128, batch_size: 32}}
      model: {model_desc: {type: Mlp, hidden: [8]}}
      search_space: {hyperparameters: [{key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [1e-4, 1e-1]}]}
      trainer: {epochs: 4, optimizer: {type: Adam, params: {lr: 0.01}}})",
                  changes, std::move(more), id);
  }

  /// Searches `x`, from 0 to 999, of a shell script that finds it in `$x`.
  Outcome search_script(const std::string& body, const std::string& changes, Words more = {},
                        const std::string& id = "t") const {
    std::filesystem::permissions(write("train.sh", "#!/bin/sh\nx=${1#--x=}\n" + body + "\n"),
                                 std::filesystem::perms::owner_all);
    return search(R"(
      search_space: {hyperparameters: [{key: x, type: INT, range: [0, 999]}]}
      trainer: {type: ScriptRunner, script: ./train.sh, flags: true})",
                  changes, std::move(more), id);
  }

  [[nodiscard]] std::vector<std::string> column(const std::string& name, const std::string& id = "t") const {
    std::vector<std::string> cells;
    for (const CsvRow& row : trials("s", id)) cells.push_back(row.at(name));
    return cells;
  }
  [[nodiscard]] int total_epochs() const {
    int total = 0;
    for (const std::string& cell : column("epochs")) total += std::stoi(cell);
    return total;
  }
  [[nodiscard]] std::set<std::string> winners() const {
    std::set<std::string> ids;
    for (const CsvRow& row : read_csv(output("s") / "output.csv")) ids.insert(row.at("worker_id"));
    return ids;
  }
  /// A JSON file that a step has written of its one winner.
  [[nodiscard]] Value result(const std::string& step, const std::string& stem) const {
    return parse_json(read_file(output(step) / fmt::format("{}_{}.json", stem, *winners().begin())));
  }

 private:
  Outcome search(const std::string& step, const std::string& changes, Words more,
                 const std::string& id) const {
    write("changes.yaml", changes);
    more.insert(more.begin(), "changes.yaml");
    return run(
        "general: {workers: 1, threads: 1}\npipeline: [s]\ns:\n      pipe_step: {type: SearchPipeStep}" +
            step,
        std::move(more), id);
  }
};

}  // namespace vega::test
