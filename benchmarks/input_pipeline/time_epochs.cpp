// time_epochs SECTION CACHE THREADS: prints the seconds of two epochs of a `dataset` section. The first
// includes loading the plugins, listing the files and filling the cache.

#include <chrono>

#include "vega/class_factory.hpp"
#include "vega/data_source.hpp"
#include "vega/log.hpp"
#include "vega/yaml.hpp"

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  vega::log::set_terminal_level(vega::log::Level::warning);
  const int threads = std::stoi(argv[3]);
  auto start = std::chrono::steady_clock::now();
  const auto factory = vega::ClassFactory::standard();
  vega::DataSource data(factory, vega::parse_yaml(argv[1], "section"), {});
  data.open(argv[2], threads);
  for (int epoch = 0; epoch < 2; ++epoch) {
    const auto stream = data.stream(vega::Split::train, {.rng = vega::Rng(epoch), .threads = threads});
    while (stream->next() != nullptr) {
    }
    const auto now = std::chrono::steady_clock::now();
    fmt::print("{}\n", std::chrono::duration<double>(now - start).count());
    start = now;
  }
}
