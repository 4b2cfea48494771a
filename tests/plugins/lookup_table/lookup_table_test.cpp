#include <zlib.h>

#include <cmath>

#include "tests/support/support.hpp"
#include "vega/files.hpp"
#include "vega/trainer.hpp"

namespace vega {
namespace {

using test::yaml;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kDescription = R"(name: tiny
file: rows.csv
direction: minimize
space:
- {name: lr, type: float, low: 0.0001, high: 1.0, log: true}
- {name: width, type: ordinal, values: [8, 16, 512]}
- {name: act, type: categorical, values: [relu, tanh, gelu]}
costs: {seconds: time to train, flops: operations}
)";
// The cost `flops` is the row's number.
const std::string kCurves =
    "lr,width,act,epoch_1,epoch_2,epoch_3,seconds,flops\r\n"
    "0.0001,8,relu,5,4,4.5,10,0\r\n"
    "0.01,16,relu,3,nan,nan,20,1\r\n"
    "1.0,512,gelu,nan,2,1,30,2\r\n";

class LookupTable : public testing::Test {
 protected:
  std::unique_ptr<Trainer> trainer(const std::string& csv = kCurves, const std::string& more = "epochs: 3") {
    write_file(folder / "table.yaml", kDescription + more);
    if (!csv.empty()) write_file(folder / "rows.csv", csv);
    return test::factory().create<Trainer>(
        {"LookupTable", Value::Map{{"table", (folder / "table.yaml").string()}}});
  }

  Trial trial(TrialId id, const std::string& hyperparameters) {
    return {
        .id = id, .hyperparameters = yaml(hyperparameters), .folder = folder / "step" / std::to_string(id)};
  }

  double row_of(const Trainer& trainer, TrialId id, const std::string& hyperparameters) {
    return trainer.open(trial(id, hyperparameters), {})->advance(1).metrics.at("flops");
  }

  test::TempFolder folder;
};

TEST_F(LookupTable, DescribesItsTable) {
  const TrainerTraits traits = trainer()->traits();
  EXPECT_EQ(traits.epochs, 3);
  const auto is = [](const char* name) { return testing::FieldsAre(name, false); };
  EXPECT_THAT(traits.metrics, ElementsAre(is("value"), is("cost_seconds"), is("flops")));
}

TEST_F(LookupTable, ReportsTheBestSoFarAndGoesOnFromItsCheckpoint) {
  const auto table = trainer();
  Trial first = trial(0, "{lr: 0.0001, width: 8, act: relu}");
  const EpochResult paused = table->open(first, {})->advance(1);
  EXPECT_EQ(paused.metrics, (Metrics{{"value", 5}, {"cost_seconds", 10}, {"flops", 0}}));
  first.checkpoint = first.folder / paused.checkpoint;
  first.epoch = 1;
  const auto resumed = table->open(first, {});
  for (const int epoch : {2, 3, 4}) {
    const EpochResult result = resumed->advance(4);
    EXPECT_EQ(result.epoch, epoch);
    EXPECT_EQ(result.metrics.at("value"), 4);
  }

  const auto diverging = table->open(trial(1, "{lr: 0.01}"), {});
  diverging->advance(2);
  EXPECT_EQ(diverging->advance(2).metrics.at("value"), 3);
  EXPECT_TRUE(std::isnan(table->open(trial(2, "{lr: 1}"), {})->advance(1).metrics.at("value")));
}

TEST_F(LookupTable, UsesEachRowOnceUntilAllAreUsed) {
  const auto table = trainer();
  std::vector<double> rows;
  for (const TrialId id : {0, 1, 1, 2, 3, 4, 0})
    rows.push_back(row_of(*table, id, "{lr: 0.005, width: 16, act: relu}"));
  EXPECT_THAT(rows, ElementsAre(1, 0, 0, 2, 1, 0, 1));
}

TEST_F(LookupTable, KnowsTheRowsThatOtherWorkersTook) {
  const auto table = trainer();
  row_of(*table, 0, "{lr: 0.01}");
  std::filesystem::rename(folder / "step", folder / "moved");
  Trial next = trial(1, "{lr: 0.02}");
  next.folder = folder / "moved" / "1";
  EXPECT_EQ(table->open(next, {})->advance(1).metrics.at("flops"), 2);
}

TEST_F(LookupTable, FinalValuesComeFromTheNearestRowOfAGzippedFile) {
  gzFile file = gzopen((folder / "rows.csv").c_str(), "wb");
  gzputs(file,
         "lr,width,act,final,seconds,flops\n0.0001,8,relu,5,1,0\n0.01,16,relu,3,1,1\n1.0,512,gelu,1,1,2\n");
  gzclose(file);
  const auto table = trainer("", "epochs: 0");
  EXPECT_EQ(table->traits().epochs, 1);
  EXPECT_EQ(row_of(*table, 0, "{lr: 0.002}"), 1);
  EXPECT_EQ(row_of(*table, 1, "{lr: 0.002}"), 1);
  EXPECT_EQ(row_of(*table, 2, "{lr: 0.0005}"), 0);
  EXPECT_EQ(row_of(*table, 3, "{lr: 0.01, width: 16, act: gelu}"), 2);
  EXPECT_EQ(row_of(*table, 4, "{lr: 0.05, width: 16, act: tanh}"), 1);
}

TEST_F(LookupTable, NamesWhatIsWrong) {
  const auto error = [&](const std::string& csv, const std::string& more = "epochs: 3") {
    return test::input_error([&] { trainer(csv, more); });
  };
  EXPECT_THAT(error(""), HasSubstr("cannot find"));
  EXPECT_THAT(error("\n"), HasSubstr("no rows"));
  EXPECT_THAT(error(kCurves, "epochs: 4"), HasSubstr("rows.csv:1: there is no column 'epoch_4'"));
  EXPECT_THAT(error(kCurves + "1,8\n"), HasSubstr("rows.csv:5: expected 8 cells, got 2"));
  EXPECT_THAT(error(kCurves + "1,8,relu,1,x,1,1,1"), HasSubstr("rows.csv:5: expected a number, got 'x'"));
  EXPECT_THAT(error(kCurves + "1,9,relu,1,1,1,1,1"), HasSubstr("the column 'width' has [8,16,512], not 9"));
  EXPECT_THAT(error(std::string("\x1f\x8b\x08\0 cut", 8)), HasSubstr("cannot read"));
  const auto table = trainer();
  EXPECT_THAT(test::input_error([&] { row_of(*table, 0, "{widht: 8}"); }), HasSubstr("did you mean 'width'"));
  EXPECT_THAT(test::input_error([&] { row_of(*table, 0, "{lr: 0}"); }), HasSubstr("no place on the scale"));
}

}  // namespace
}  // namespace vega
