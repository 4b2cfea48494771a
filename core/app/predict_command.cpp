#include "predict_command.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iostream>

#include "monitor_commands.hpp"
#include "vega/error.hpp"

namespace vega::app {

namespace fs = std::filesystem;

void predict_command(const PredictRequest& request) {
  const fs::path& output = request.output;
  std::error_code absent;
  if (fs::equivalent(request.input, output, absent))
    throw InputError(fmt::format("-o {} would overwrite the input", output.string()));
  const bool is_task_id =
      !fs::exists(request.model) && std::ranges::count(task_ids(), request.model.string()) > 0;
  const Predictor predictor(is_task_id ? find_task(request.model) : request.model, request.options);
  const auto write_to = [&](const fs::path& file) {
    std::ofstream out(file, std::ios::binary);
    if (!out) throw InputError(fmt::format("cannot write {}: {}", output.string(), std::strerror(errno)));
    predictor.write_csv(request.input, request.keep, out);
  };
  if (output.empty() || output == "-") {
    predictor.write_csv(request.input, request.keep, std::cout);
  } else if (fs::exists(output) && !fs::is_regular_file(output)) {
    write_to(output);
  } else {
    // A fault late in the input must not leave what looks like a whole result.
    const fs::path target = fs::weakly_canonical(output);
    const fs::path aside = fmt::format("{}.{}.partial", target.string(), ::getpid());
    try {
      write_to(aside);
      if (fs::exists(target)) fs::permissions(aside, fs::status(target).permissions());
      fs::rename(aside, target);
    } catch (...) {
      fs::remove(aside, absent);
      throw;
    }
  }
}

}  // namespace vega::app
