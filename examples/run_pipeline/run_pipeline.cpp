// run_pipeline CONFIG INPUT [KEY=VALUE...]: runs a pipeline, and predicts with its model.

#include <iostream>

#include "vega/predictor.hpp"
#include "vega/run.hpp"

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: run_pipeline CONFIG INPUT [KEY=VALUE...]\n";
    return 2;
  }
  try {
    const vega::RunResult result = vega::run(argv[1], {argv + 3, argv + argc});
    std::cout << "the task has " << result.summary["status"].as_string() << "\n";
    vega::Predictor(result.model).write_csv(argv[2], {}, std::cout);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
