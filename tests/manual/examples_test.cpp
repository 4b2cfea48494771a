// Runs the files in configs/, and the commands and configs that the pages show.

#include <algorithm>

#include "tests/manual/pages.hpp"
#include "tests/manual/reader.hpp"
#include "vega/yaml.hpp"

namespace vega::test {
namespace {

std::string test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

class EveryConfig : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Manual, EveryConfig, testing::ValuesIn(files_in("configs", ".yaml")), test_name);

TEST_P(EveryConfig, RunsWithoutAWarning) {
  const Reader reader;
  const Outcome outcome = reader.type("vega " + GetParam() + " -t t");
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(reader.events("step_end").size(), read_yaml(reader / GetParam())["pipeline"].as_list().size());
}

TEST(PruningFront, AgainstLatencyHoldsTheCandidatesThatNoOtherBeats) {
  const Reader reader;
  ASSERT_TRUE(
      succeeded(reader.type("vega configs/pruning/front.yaml -t t "
                            "--set 'front.search_algorithm.objective_keys=[accuracy, latency]'")));
  const auto rewards = [](const CsvRow& row) {
    return std::pair(std::stod(row.at("accuracy")), -std::stod(row.at("latency")));
  };
  const std::vector<CsvRow> trials = reader.trials("front");
  ASSERT_GE(trials.size(), 4);
  Words unbeaten;
  for (const CsvRow& trial : trials) {
    const auto own = rewards(trial);
    EXPECT_LT(own.second, 0);
    const auto beats = [&](const auto& other) {
      return other != own && other.first >= own.first && other.second >= own.second;
    };
    if (std::ranges::none_of(trials, beats, rewards)) unbeaten.push_back(trial.at("trial"));
  }
  Words winners;
  for (const CsvRow& row : read_csv(reader.output("front") / "output.csv"))
    winners.push_back(row.at("worker_id"));
  EXPECT_THAT(winners, testing::UnorderedElementsAreArray(unbeaten));
}

/// A whole config around a part of one, made of `base` with its step `train`. Null if it is part of no
/// config.
Value completed(const Value& part, Value base) {
  const std::string first = part.keys().front();
  if (first == "general") return merge(base, part);
  if (part[first].is_map() && part[first].contains("pipe_step")) {
    const bool has_model = part[first].contains("model") || part[first]["pipe_step"].contains("tasks");
    if (has_model) return Value(part).set("pipeline", Value::List{first});
    return base.set(first, part[first]).set("pipeline", Value::List{"train", first});
  }
  Value step = base["train"];
  if (part["type"] == Value("Graph")) {
    step.set_path("dataset.common.shape", part["nodes"].as_list().front()["shape"]);
    step.set_path("model.model_desc", part);
  } else if (first == "model_desc") {
    step.set("model", part);
  } else if (first == "pipe_step" && part[first]["type"] == Value("PrunePipeStep")) {
    return completed(Value::Map{{"prune", part}}, base);
  } else if (first == "pipe_step" || first == "trainer" || first == "dataset" || first == "model" ||
             first == "search_space") {
    if (part["trainer"].contains("type")) step.erase("dataset").erase("model");
    if (first == "pipe_step" || first == "search_space") {
      step.set_path("pipe_step.type", "SearchPipeStep");
      step.set("search_space",
               yaml("hyperparameters: [{key: network.dropout, type: FLOAT, range: [0, 0.5]}]"));
    }
    for (const auto& [key, section] : part.as_map()) step.set(key, section);
  } else {
    return {};
  }
  return base.set("train", step);
}

/// Those on plugins and on installing build things first, and have tests of their own.
Words pages_on_the_program() {
  Words names = page_names();
  std::erase_if(names, [](const std::string& name) {
    return name.starts_with("docs/plugins") || name == "docs/install.md";
  });
  return names;
}

class EveryPage : public testing::TestWithParam<std::string> {
 protected:
  const Page page{GetParam()};
  const Reader reader;
};
INSTANTIATE_TEST_SUITE_P(Manual, EveryPage, testing::ValuesIn(pages_on_the_program()), test_name);

TEST_P(EveryPage, HasCommandsThatRunInTheirOrder) {
  for (const CodeBlock& block : page.blocks) {
    if (block.language != "sh") continue;
    for (const std::string& command : find_all(block.text, R"((?:^|\n)((?:exec |build/bin/)?vega [^\n]*))"))
      ASSERT_TRUE(succeeded(reader.type(command))) << GetParam() << ":" << block.line << ": " << command;
  }
  for (const std::string& command : find_all(page.prose, "`(vega list(?: [A-Z]?[a-z]\\w*)*)`"))
    EXPECT_TRUE(succeeded(reader.type(command))) << command;
}

TEST_P(EveryPage, HasConfigsThatRunAndPartsThatPassTheCheck) {
  for (const CodeBlock& block : page.blocks) {
    if (block.language != "yaml") continue;
    SCOPED_TRACE(fmt::format("{}:{}", GetParam(), block.line));
    const Value shown = yaml(block.text);
    if (shown.contains("pipeline")) {
      reader.write("shown.yaml", block.text);
      EXPECT_TRUE(succeeded(reader.type("vega shown.yaml")));
    } else if (const Value config = completed(shown, read_yaml(reader / "config.yaml")); !config.is_null()) {
      const Outcome outcome = reader.vega({reader.write("shown.yaml", to_yaml(config)), "--dry-run"});
      EXPECT_TRUE(succeeded(outcome));
      EXPECT_EQ(outcome.err, "");
    } else {
      EXPECT_TRUE(shown.contains("file")) << "this is neither part of a config nor a lookup table";
    }
  }
}

}  // namespace
}  // namespace vega::test
