// time_input SECTION CACHE: prints the CPU microseconds that opening a `dataset` section takes once its cache
// is filled, and then those for each training sample, on one thread.

#include <algorithm>
#include <ctime>
#include <limits>

#include "vega/class_factory.hpp"
#include "vega/data_source.hpp"
#include "vega/yaml.hpp"

namespace {

template <class Action>
double best_microseconds(const Action& action) {
  constexpr int kRepeats = 5;
  double best = std::numeric_limits<double>::infinity();
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    const std::clock_t start = std::clock();
    action(repeat);
    best = std::min(best, 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return best;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const auto factory = vega::ClassFactory::standard();
  const vega::Value section = vega::parse_yaml(argv[1], "section");
  vega::DataSource data(factory, section, {});
  data.open(argv[2]);
  const double opening =
      best_microseconds([&](int) { vega::DataSource(factory, section, {}).open(argv[2]); });
  const double epoch = best_microseconds([&](int repeat) {
    const auto stream = data.stream(vega::Split::train, {.rng = vega::Rng(repeat)});
    while (stream->next() != nullptr) {
    }
  });
  fmt::print("{} {}\n", opening, epoch / static_cast<double>(data.size(vega::Split::train)));
}
