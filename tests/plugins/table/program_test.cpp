#include "tests/support/program.hpp"

#include "tests/core/data/passes.hpp"
#include "tests/plugins/table/forms.hpp"
#include "vega/files.hpp"
#include "vega/model.hpp"
#include "vega/trainer.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

constexpr const char* kTraining = R"(
pipeline: [train]
train:
  pipe_step: {type: TrainPipeStep}
  dataset: {type: Table, common: {data_path: ./rows.csv, target: plan, batch_size: 16}}
  model: {model_desc: {type: TabM, width: 16, members: 3}}
  trainer: {epochs: 2}
)";

constexpr const char* kSearch = R"(
general: {workers: 1}
pipeline: [search, refit]
search:
  pipe_step: {type: SearchPipeStep}
  dataset: {type: Table, common: {data_path: ./rows.csv, target: plan, ignore: spend, batch_size: 16}}
  model: {model_desc: {type: TabM, width: 16, members: 3}}
  search_space: {type: TabMSearchSpace}
  search_algorithm: {type: Auto, policy: {total_epochs: 24}}
  trainer: {epochs: 8, optimizer: AdamW, lr_scheduler: CosineAnnealingLR, metric: log_loss}
refit:
  pipe_step: {type: RefitPipeStep}
)";

/// The step's one file of a kind.
std::filesystem::path result(const Workplace& place, const std::string& step, const std::string& stem,
                             const std::string& extension, const std::string& task = "t") {
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(place.output(step, task))) {
    if (file.filename().string().starts_with(stem) && file.extension() == extension) return file;
  }
  return {};
}

Weights weights(const Workplace& place, const std::string& step, const std::string& task = "t") {
  return read_safetensors(result(place, step, "model_", ".safetensors", task)).tensors;
}

Value scores(const Workplace& place, const std::string& step) {
  return parse_json(read_file(result(place, step, "performance_", ".json")));
}

/// Runs what `vega init` proposes, for a few epochs, and on one worker so that the result is always the same.
Value scores_after_init(const Workplace& place, const Words& arguments) {
  const Outcome proposed = place.vega(arguments);
  EXPECT_TRUE(succeeded(proposed));
  EXPECT_TRUE(succeeded(place.run(
      proposed.out, {"--set", "general.workers=1", "--set",
                     "search.search_algorithm.policy={total_epochs: 40, min_epochs: 4, max_epochs: 16}"})));
  return scores(place, "refit");
}

TEST(TableProgram, MessyFormsGiveTheCleanFilesWeights) {
  const Workplace place;
  const Cells cells = customers(80);
  place.write("rows.csv", csv(cells));
  ASSERT_TRUE(succeeded(place.run(kTraining)));
  // The dataset's own test shows that all forms give the same samples.
  const auto forms = messy_forms(cells);
  int task = 0;
  for (const char* name : {"quoted decimal commas", "case and spaces in names", "unnamed index"}) {
    place.write("rows.csv", forms.at(name));
    ASSERT_TRUE(succeeded(place.run(kTraining, {}, std::to_string(++task))));
    EXPECT_TRUE(weights(place, "train", std::to_string(task)) == weights(place, "train")) << name;
  }
}

TEST(TableProgram, UnreadableFilesEndWithStatusTwoBeforeAnyWork) {
  const Workplace place;
  for (const auto& [content, phrases] : unreadable_files()) {
    place.write("rows.csv", content);
    EXPECT_TRUE(ended_with(place.run(kTraining), 2, phrases));
    EXPECT_FALSE(std::filesystem::exists(place.task()));
  }
  EXPECT_TRUE(ended_with(place.vega({"init", "rows.csv"}), 2, {"cannot read"}));
  EXPECT_TRUE(ended_with(place.vega({"init", "absent.csv"}), 2, {"cannot find absent.csv"}));
}

TEST(TableProgram, InitProposesAClassifierThatLearns) {
  const Workplace place;
  place.write("my rows: #1.csv", csv(customers(400)));
  const Value found = scores_after_init(place, {"init", "my rows: #1.csv", "--set", "ignore=spend"});
  EXPECT_GT(found["test_accuracy"].as_double(), 0.9);
}

TEST(TableProgram, InitProposesARegressionThatIsScoredInTheTargetsUnits) {
  const Workplace place;
  place.write("rows.csv", csv(customers(400)));
  place.write("test.csv", csv(customers(100, 1)));
  const Value found =
      scores_after_init(place, {"init", "rows.csv", "--target", "Spend", "--set", "test.data_path=test.csv"});
  EXPECT_GT(found["test_r2"].as_double(), 0.95);
  // The noise in `spend` is 40.
  EXPECT_THAT(found["test_rmse"].as_double(), testing::AllOf(testing::Gt(35), testing::Lt(170)));

  ASSERT_TRUE(
      succeeded(place.vega({"predict", place.task(), "test.csv", "--keep", "spend", "-o", "out.csv"})));
  double squares = 0;
  for (const CsvRow& row : read_csv(place / "out.csv")) {
    squares += std::pow(std::stod(row.at("prediction")) - std::stod(row.at("spend")), 2);
  }
  EXPECT_NEAR(std::sqrt(squares / 100), found["test_rmse"].as_double(), 0.01);
}

TEST(TableProgram, InitRanksByAucIfAClassIsRare) {
  const Workplace place;
  place.write("rows.csv", csv(with_column(customers(300), "fraud", [](const Words& /*row*/, int i) {
                return std::to_string(int{i % 20 == 0});
              })));
  EXPECT_THAT(place.vega({"init", "rows.csv"}).out, HasSubstr("[auc,"));
  EXPECT_THAT(place.vega({"init", "rows.csv", "--target", "plan"}).out, testing::Not(HasSubstr("auc")));
}

TEST(CrossValidation, AveragesTheFoldsAndGoesOnFromACheckpointAsIfUnbroken) {
  const Workplace place;
  const std::string file = place.write("rows.csv", csv(customers(100)));
  const auto train = [&](const DataSource& data, const std::string& model, Trial trial) {
    const Graph graph = build_graph(factory(), yaml(model), data.signature());
    const auto trainer =
        factory().create<Trainer>({"Trainer", yaml("{metric: MSE}")}, {factory(), &data, &graph});
    trial.horizon = 3;
    const auto training = trainer->open(trial, {});
    EpochResult result;
    while (result.epoch < 3) result = training->advance(3);
    return result;
  };
  const OpenSource data("{type: Table, common: {target: spend, folds: 4, data_path: " + file + "}}",
                        {.in_search = true});
  const std::string model = "{type: TabM, width: 8, members: 2}";
  const EpochResult unbroken = train(data, model, {.folder = place / "a"});
  const EpochResult resumed = train(
      data, model, {.folder = place / "b", .checkpoint = place / "a/checkpoint_1.safetensors", .epoch = 1});
  EXPECT_EQ(resumed.metrics, unbroken.metrics);
  EXPECT_TRUE(read_file(place / "b" / resumed.checkpoint) == read_file(place / "a" / unbroken.checkpoint));

  // A model that gives zeros misses by the targets' variance, but only over all folds together.
  const double variance = data.signature().target_scale * data.signature().target_scale;
  const std::string silent = "{modules: [a, b], a: {type: Linear}, b: {type: Zero}}";
  EXPECT_NEAR(train(data, silent, {.folder = place / "c"}).metrics["MSE"] / variance, 1, 1e-5);
}

TEST(TableProgram, ARefitTrainsTheWinnerAfreshForAsLongAsItNeeded) {
  const Workplace place;
  place.write("rows.csv", csv(customers(100)));
  ASSERT_TRUE(succeeded(place.run(kSearch)));
  const std::int64_t best = scores(place, "search")["best_epoch"].as_int();
  const auto went_further = [&](const CsvRow& trial) { return std::stoi(trial.at("epochs")) > best; };
  EXPECT_EQ(scores(place, "refit")["best_epoch"].as_int(),
            std::ranges::any_of(place.trials("search"), went_further)
                ? std::min<std::int64_t>(best * 3 / 2, 8)
                : 8);
  EXPECT_FALSE(scores(place, "refit").contains("val_log_loss"));
  for (const char* stem : {"desc_", "hps_"}) {
    EXPECT_EQ(read_file(result(place, "refit", stem, ".json")),
              read_file(result(place, "search", stem, ".json")));
  }
}

TEST(TableProgram, ARefitNeedsASearchAndTakesItsSettings) {
  const Workplace place;
  place.write("rows.csv", csv(customers(100)));
  EXPECT_TRUE(ended_with(place.run(kSearch, {"--set", "pipeline=[refit]"}), 2, {"must be a search"}));
  EXPECT_TRUE(
      ended_with(place.run(kSearch, {"--set", "refit.trainer.epochs=3"}), 2, {"takes this from its search"}));
}

TEST(TableProgram, BothEnginesTrainAnEnsembleAlike) {
  const Workplace place;
  place.write("rows.csv", csv(customers(80)));
  const auto train = [&](const std::string& engine) {
    EXPECT_TRUE(succeeded(place.run(kTraining,
                                    {"--set", "train.model.model_desc.dropout=0", "--set",
                                     fmt::format("train.trainer={{epochs: 2, with_valid: false, optimizer: "
                                                 "{{type: SGD, params: {{lr: 0.2}}}}, engine: {}}}",
                                                 engine)},
                                    engine)));
    return weights(place, "train", engine);
  };
  EXPECT_LT(largest_difference(train("Native"), train("Torch")), 1e-5);
}

TEST(TableProgram, AnyNetworkLearnsFromCategoriesAndCanBePruned) {
  for (const char* model : {"{type: Mlp, hidden: [48]}", "{type: TabM, width: 48, members: 3}"}) {
    const Workplace place;
    place.write("rows.csv", csv(customers(400)));
    ASSERT_TRUE(succeeded(place.run(fmt::format(R"(
pipeline: [train, prune]
train:
  pipe_step: {{type: TrainPipeStep}}
  dataset: {{type: Table, common: {{data_path: ./rows.csv, target: plan, ignore: spend, batch_size: 16}}}}
  model: {{model_desc: {}}}
  trainer: {{epochs: 10, metric: log_loss}}
prune:
  pipe_step: {{type: PrunePipeStep, keep_flops: 0.6}}
  trainer: {{epochs: 2}}
  evaluator: {{type: HostEvaluator}}
)",
                                                model))));
    EXPECT_GT(scores(place, "prune")["test_accuracy"].as_double(), 0.88) << model;
    EXPECT_LE(scores(place, "prune")["flops"].as_double(), 0.6 * scores(place, "train")["flops"].as_double());
  }
}

}  // namespace
}  // namespace vega::test
