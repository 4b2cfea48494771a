// Every template in one file, so that the compiler and clang-tidy read the headers only once.

#include "vega/plugin.hpp"

#undef VEGA_PLUGIN
#define VEGA_JOIN(first, second) first##second
#define VEGA_NUMBERED(number) VEGA_JOIN(register_template_, number)
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a parameter's name.
#define VEGA_PLUGIN(registry) void VEGA_NUMBERED(__COUNTER__)(vega::Registry & registry)

// NOLINTBEGIN(bugprone-suspicious-include)
#include "advisor/plugin.cpp"
#include "backend/plugin.cpp"
#include "callback/plugin.cpp"
#include "dataset/plugin.cpp"
#include "engine/plugin.cpp"
#include "evaluator/plugin.cpp"
#include "exporter/plugin.cpp"
#include "finisher/plugin.cpp"
#include "importer/plugin.cpp"
#include "job/plugin.cpp"
#include "loss/plugin.cpp"
#include "lr_scheduler/plugin.cpp"
#include "metric/plugin.cpp"
#include "network/plugin.cpp"
#include "observer/plugin.cpp"
#include "operation/plugin.cpp"
#include "optimizer/plugin.cpp"
#include "pipe_step/plugin.cpp"
#include "refitter/plugin.cpp"
#include "sample_reader/plugin.cpp"
#include "search_algorithm/plugin.cpp"
#include "search_space/plugin.cpp"
#include "trainer/plugin.cpp"
#include "transform/plugin.cpp"
#include "transport/plugin.cpp"
#include "weight_names/plugin.cpp"
#include "weights_reader/plugin.cpp"
// NOLINTEND(bugprone-suspicious-include)
