// vega-worker: the process in which vega runs jobs.

#include <cstdio>

#include "vega/job.hpp"

int main(int argc, char** argv) {
  try {
    return vega::run_worker({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
