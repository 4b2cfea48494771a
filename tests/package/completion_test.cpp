// Shell completion, through the real script in bash.

#include <regex>
#include <sstream>

#include "tests/program/pipelines.hpp"

namespace vega::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

class Completion : public testing::Test {
 protected:
  /// `words` follow `vega`, cut as bash cuts them.
  [[nodiscard]] Words offers(const Words& words) const {
    const Words bash = {"bash", "-c", R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                                         _vega; for word in "${COMPREPLY[@]}"; do echo "$word"; done)",
                        source_folder() / "packaging/completion/vega.bash", Workplace::program()};
    const Outcome outcome = Process(bash + words, place.path()).wait();
    EXPECT_EQ(outcome.err, "");
    Words lines;
    std::istringstream text(outcome.out);
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
  }

  /// The first group of each match in a help text.
  static Words matches(const std::string& text, const char* pattern) {
    const std::regex expression(pattern);
    return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
  }

  const Workplace place;
};

TEST_F(Completion, OffersEveryCommandAndFlagThatTheHelpShows) {
  constexpr const char* kFlag = R"(\n +(?:-\w, +)?(--[\w-]+))";
  const std::string help = place.vega({"--help"}).out;
  const Words commands = matches(help.substr(help.find("SUBCOMMANDS:")), R"(\n  (?!vega)([a-z-]+)  )");
  ASSERT_THAT(commands, IsSupersetOf({"list", "status", "predict"}));
  EXPECT_THAT(offers({""}), testing::UnorderedElementsAreArray(commands));
  EXPECT_THAT(offers({"--"}), testing::UnorderedElementsAreArray(matches(help, kFlag)));
  for (const std::string& command : commands) {
    const Words flags = matches(place.vega({command, "--help"}).out, kFlag);
    ASSERT_THAT(flags, Contains("--help"));
    EXPECT_THAT(offers({command, "--"}), IsSupersetOf(flags)) << command;
  }
  EXPECT_THAT(offers({"status", "--"}), Not(Contains("--dry-run")));
}

TEST_F(Completion, OffersKindsAndTheirClasses) {
  EXPECT_THAT(offers({"list", "search_a"}), ElementsAre("search_algorithm"));
  EXPECT_THAT(offers({"list", "gen"}), ElementsAre("general"));
  EXPECT_THAT(offers({"list", "search_algorithm", "BOH"}), Contains("BOHB"));
  EXPECT_THAT(offers({"list", "--plugin", "x.so", "dataset", "Synth"}), ElementsAre("Synthetic"));
  EXPECT_THAT(offers({"list", "dataset", "Synthetic", ""}), IsEmpty());
  EXPECT_THAT(offers({"new-plugin", "mine", "--kind", "datas"}), ElementsAre("dataset"));
  EXPECT_THAT(offers({"--dataset", "=", "Synth"}), ElementsAre("Synthetic"));
}

TEST_F(Completion, OffersTasksAsTheyAreSpelt) {
  for (const char* id : {"run 1", "run$(touch ran)", "other"})
    place.write(place.task(id) / "journal.jsonl", "");
  place.write("tasks/run that is none/notes.txt", "");
  for (const char* before : {"status", "stop", "report", "-t"})
    EXPECT_THAT(offers({before, "ru"}), ElementsAre("run 1", "run$(touch ran)")) << before;
  EXPECT_THAT(offers({"stop", "run\\ "}), ElementsAre("run 1"));
  EXPECT_THAT(offers({"stop", "'run$(touch ran)"}), ElementsAre("run$(touch ran)"));
  EXPECT_FALSE(exists(place / "ran"));
}

TEST_F(Completion, OffersFilesOnlyWhereAPathMayStand) {
  place.write("small net.yaml", "");
  EXPECT_THAT(offers({"s"}), IsSupersetOf({"status", "small net.yaml"}));
  EXPECT_THAT(offers({"first.yaml", "--set", "a", "=", "1", "s"}), ElementsAre("small net.yaml"));
  EXPECT_THAT(offers({"predict", "model", "-o", "s"}), ElementsAre("small net.yaml"));
  EXPECT_THAT(offers({"--plugin", "=", "s"}), ElementsAre("small net.yaml"));
  EXPECT_THAT(offers({"--epochs", "s"}), IsEmpty());
}

}  // namespace
}  // namespace vega::test
