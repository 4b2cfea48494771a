// A pipeline in this process.

#include "vega/run.hpp"

#include "tests/program/pipelines.hpp"
#include "vega/predictor.hpp"

namespace vega::test {
namespace {

Words as_task(const Workplace& place, const std::string& id) {
  return {"general.task.local_base_path=" + (place / "tasks").string(), "general.task.task_id=" + id};
}

TEST(Run, GivesWhatTheProgramGivesEachTime) {
  const Workplace place;
  ASSERT_TRUE(succeeded(place.run(kSearch)));
  for (const char* id : {"first", "second"}) {
    const RunResult result = run(place / "config.yaml", as_task(place, id));
    EXPECT_EQ(result.task, place.task(id));
    EXPECT_EQ(result.summary["status"], Value("finished"));
    EXPECT_EQ(Predictor(result.model).width(), 3);
    EXPECT_TRUE(same_results(place, {"search"}, "t", id));
  }
}

TEST(Run, RefusesABadConfigBeforeItWrites) {
  const Workplace place;
  const Words misspelt = as_task(place, "t") + Words{"train.trainer.epocs=3"};
  EXPECT_THAT(input_error([&] { run(place.write("config.yaml", kTraining), misspelt); }),
              testing::HasSubstr("epocs"));
  EXPECT_FALSE(exists(place.task()));
}

}  // namespace
}  // namespace vega::test
