// What users have stored must open in every later version.

#include "tests/program/pipelines.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;

class Formats : public testing::TestWithParam<std::string> {
 protected:
  Formats() {
    fs::create_directory(place / "tasks");
    fs::copy(released / GetParam(), place.task(), fs::copy_options::recursive);
    // A fresh journal from another machine would first be watched for signs of life.
    fs::last_write_time(place.task() / "journal.jsonl",
                        std::chrono::file_clock::now() - std::chrono::hours(1));
  }
  [[nodiscard]] Outcome resume(const std::string& assignment) const {
    return place.vega({released / "config.yaml", "--resume", "-t", "t", "--set", assignment});
  }

  const fs::path released = source_folder() / "tests/program/released";
  const Workplace place;
};
INSTANTIATE_TEST_SUITE_P(Released, Formats, testing::Values("format-1"));

TEST_P(Formats, ATrainingGoesOnFromItsCheckpoint) {
  const std::size_t epochs = place.events("epoch").size();
  const Outcome outcome = resume("train.trainer.epochs=3");
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(place.events("epoch").size(), epochs + 1);
  EXPECT_TRUE(place.events("checkpoint").empty());
}

TEST_P(Formats, ASearchIsExtended) {
  const CsvRow first = place.trials("search").at(0);
  ASSERT_TRUE(succeeded(resume("search.search_algorithm.policy.num_sample=3")));
  EXPECT_EQ(place.trials("search").size(), 3);
  EXPECT_EQ(place.trials("search").at(0).at("accuracy"), first.at("accuracy"));
}

TEST_P(Formats, StatusReadsTheJournal) {
  EXPECT_THAT(place.vega({"status", place.task()}).out, testing::HasSubstr("finished"));
}

TEST_P(Formats, TheBundleGivesThePredictionsThatItGaveThen) {
  const fs::path rows = source_folder() / "data/penguins/penguins.csv";
  ASSERT_TRUE(succeeded(place.vega({"predict", place.task() / "output/model", rows, "-o", "now.csv"})));
  const std::vector<CsvRow> then = read_csv(place.task() / "predictions.csv");
  const std::vector<CsvRow> now = read_csv(place / "now.csv");
  ASSERT_EQ(now.size(), then.size());
  for (std::size_t row = 0; row < now.size(); ++row) {
    for (const auto& [column, cell] : then[row]) {
      if (column == "prediction") continue;
      ASSERT_NEAR(std::stod(now[row].at(column)), std::stod(cell), 1e-4);
    }
    ASSERT_EQ(now[row].at("prediction"), then[row].at("prediction"));
  }
}

}  // namespace
}  // namespace vega::test
