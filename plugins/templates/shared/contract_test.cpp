// Holds each class of the plugin to what vega expects of its kind. Checks of your own can go here too.

#include <cstdio>

#include "vega/contract.hpp"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: contract_test LIBRARY CONFIG\n", stderr);
    return 2;
  }
  const std::vector<std::string> breaches = vega::check_contract(argv[1], argv[2]);
  for (const std::string& breach : breaches) std::fprintf(stderr, "%s\n", breach.c_str());
  return breaches.empty() ? 0 : 1;
}
