#pragma once

#include <unistd.h>

#include "tests/program/pipelines.hpp"

namespace vega::test {

/// The home, with spaces in its path, of an ordinary user who can see neither the checkout nor its tools.
class Stranger : public Workplace {
 public:
  Stranger() { EXPECT_EQ(::chown(path().c_str(), kNobody, kNobody), 0); }

  /// The same command, for which the checkout and its tools are gone. `lent` is empty, or as hide.sh takes
  /// it.
  static Words without_checkout(const Words& command, const Words& lent = {}) {
    Words words = Words{source_folder() / "tests/package/hide.sh"} + lent;
    for (const std::string& folder : Words{TOOLS, tools_first_home(), build_folder(), source_folder()})
      words = words + Words{"--hide", folder};
    return words + command;
  }

  [[nodiscard]] Outcome does(const Words& command, const Words& lent = {}) const {
    const std::string id = std::to_string(kNobody);
    const Words ordinary = {"setpriv", "--reuid", id, "--regid", id, "--clear-groups"};
    const Words bare = {"env", "-i", "HOME=" + path().string(), "PATH=/usr/bin:/bin"};
    return Process(without_checkout(ordinary + bare + command, lent), path()).wait();
  }

  /// Whether the task `id` has searched, pruned and trained as this build does.
  [[nodiscard]] testing::AssertionResult did_the_main_job(const std::string& id) const {
    const Outcome reference = exists(task("reference")) ? Outcome() : run(kMainJob, {}, "reference");
    if (reference.status != 0) return succeeded(reference);
    EXPECT_TRUE(exists(task(id) / "output/report.html"));
    return same_results(*this, {"search", "prune", "train"}, id, "reference");
  }

 private:
  static constexpr uid_t kNobody = 65534;

  /// The prefix that is written into the tools' libraries. It is another one if they were copied.
  static std::string tools_first_home() {
    const std::string script = R"(sed -n 's/^prefix=//p' "$0/lib/pkgconfig/fmt.pc" | tr -d '\n')";
    return Process({"sh", "-c", script, TOOLS}, "/").wait().out;
  }
};

}  // namespace vega::test
