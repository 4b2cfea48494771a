// open_table SECTION CACHE THREADS: does what a run does before it trains, up to the first batch.

#include "vega/class_factory.hpp"
#include "vega/data_source.hpp"

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const vega::ClassFactory factory = vega::ClassFactory::standard();
  vega::DataSource data(factory, vega::parse_json(argv[1]), {});
  data.open(argv[2], std::stoi(argv[3]));
  return data.stream(vega::Split::train, {})->next() == nullptr ? 1 : 0;
}
