// vega-worker: the process in which vega runs jobs.

#include <malloc.h>

#include <cstdio>

#include "vega/job.hpp"

int main(int argc, char** argv) {
  // The limits that glibc only works its way up to. Below them, each freed tensor's pages are faulted in
  // anew.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
  try {
    return vega::run_worker({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
