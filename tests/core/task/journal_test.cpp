#include "vega/journal.hpp"

#include "tests/support/support.hpp"
#include "vega/files.hpp"
#include "vega/log.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

/// A step with three trials, each of whose two epochs are written together.
class Journaled : public testing::Test {
 protected:
  Journaled() {
    log::set_terminal_level(log::Level::error);
    Journal journal(file);
    journal.append(Value::Map{{"event", "task"}, {"format", kJournalFormat}});
    journal.append(yaml("{event: step, step: s, searches: true, objectives: {loss: MIN}}"));
    for (int trial = 0; trial < 3; ++trial) {
      journal.append(yaml("{event: trial, step: s, epochs: 2, horizon: 2}").set("trial", trial));
      journal.stage(
          yaml("{event: epoch, step: s, epoch: 1, seconds: 1, metrics: {loss: 0.25}}").set("trial", trial));
      journal.append(
          yaml("{event: epoch, step: s, epoch: 2, seconds: 2, metrics: {loss: 0.5}}").set("trial", trial));
    }
    text = read_file(file);
  }
  std::string refusal() {
    return input_error([&] { Journal{file}; });
  }

  TempFolder folder;
  std::filesystem::path file = folder / "journal.jsonl";
  std::string text;
};

TEST_F(Journaled, ReadsBackAsItWasWritten) {
  const Journal journal(file);
  const StepState& step = journal.state().steps.at("s");
  EXPECT_EQ(step.trials.size(), 3);
  EXPECT_EQ(step.trials.at(2).seconds, 3);
  EXPECT_EQ(step.performance(step.trials.at(2)),
            (Metrics{{"best_epoch", 1}, {"loss", 0.25}, {"val_loss", 0.25}}));
}

TEST_F(Journaled, CutAtAnyByteKeepsWholeBatchesAndTakesNewEvents) {
  for (std::size_t size = text.rfind(R"({"event":"trial")"); size < text.size(); size += 7) {
    write_file(file, text.substr(0, size));
    Journal(file).append(yaml("{event: pause, step: s, trial: 1}"));
    const Journal journal(file);
    const auto& trials = journal.state().steps.at("s").trials;
    ASSERT_EQ(trials.at(1).status_name(), "finished") << size;
    ASSERT_TRUE(trials.size() == 2 || trials.at(2).epochs.empty()) << size;
  }
}

TEST_F(Journaled, DamageBeforeTheEndIsNeverPassedOver) {
  for (std::size_t at = 0; at < text.rfind(R"({"event":"trial")"); at += 5) {
    std::string damaged = text;
    damaged[at] ^= 1;
    write_file(file, damaged);
    const auto line = 1 + std::ranges::count(text.substr(0, at), '\n');
    ASSERT_THAT(refusal(), HasSubstr(fmt::format("journal.jsonl:{}:1: this line is damaged", line)));
    ASSERT_EQ(read_file(file), damaged);
  }
}

TEST_F(Journaled, HasOneWriter) {
  const Journal first(file);
  EXPECT_THAT(refusal(), HasSubstr("another vega is running"));
}

TEST_F(Journaled, AnotherMachinesLockHoldsOnlyWhileThatMachineLives) {
  const Value elsewhere = Value::Map{{"event", "run"}, {"host", "another machine"}};
  Journal theirs(file);
  theirs.append(elsewhere);
  EXPECT_THAT(refusal(), HasSubstr("another vega is running"));

  // It has just touched the file, and will not again for a second.
  std::filesystem::last_write_time(file, std::chrono::file_clock::now() - std::chrono::hours(1));
  const Journal ours(file);
  EXPECT_EQ(ours.state().steps.at("s").trials.size(), 3);
  EXPECT_THAT([&] { theirs.sync(); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr("taken it over")));
}

TEST_F(Journaled, ANewerFormatOrAnotherFileIsRefusedAndLeftAlone) {
  Journal(file).append(Value::Map{{"event", "run"}, {"format", kJournalFormat + 1}});
  EXPECT_THAT(refusal(), HasSubstr("this vega reads up to"));
  write_file(file, "my notes\n");
  EXPECT_THAT(refusal(), HasSubstr("not a journal"));
  EXPECT_EQ(read_file(file), "my notes\n");
}

}  // namespace
}  // namespace vega::test
