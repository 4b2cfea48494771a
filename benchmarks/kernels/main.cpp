// Times the Native engine alone: forward and backward passes, and inference.
#include <hwy/targets.h>

#include <CLI/CLI.hpp>

#include "measure.hpp"
#include "vega/error.hpp"

int main(int argc, char** argv) {
  std::vector<std::string> names = vega::benchmark::standard_workloads();
  vega::benchmark::Settings settings;
  bool avx2 = false;
  CLI::App app("Times the Native engine on a few networks.");
  app.add_option("workloads", names, "Standard ones, or random<seed>")->capture_default_str();
  app.add_option("--threads", settings.threads)->check(CLI::PositiveNumber);
  app.add_option("--seconds", settings.seconds, "How long to repeat each measurement")
      ->check(CLI::PositiveNumber);
  app.add_flag("--avx2", avx2, "Leave AVX-512 unused");
  CLI11_PARSE(app, argc, argv);

  if (avx2) hwy::DisableTargets(HWY_AVX2 - 1);
  try {
    vega::benchmark::report(names, settings);
  } catch (const vega::InputError& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
