// vega-manifest LIBRARY: lists a plugin's classes beside it, so that vega need not load it to know them.

#include <cstdio>

#include "vega/class_factory.hpp"

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw vega::InputError("usage: vega-manifest LIBRARY");
    vega::write_manifest(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
