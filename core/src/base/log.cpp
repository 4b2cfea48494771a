#include "vega/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <mutex>
#include <optional>
#include <set>

namespace vega::log {
namespace {

constexpr const char* kTimedPattern = "%Y-%m-%d %H:%M:%S.%e %l %v";

spdlog::logger make_logger(spdlog::sink_ptr sink, const char* pattern) {
  spdlog::logger logger("vega", std::move(sink));
  logger.set_pattern(pattern);
  logger.set_level(spdlog::level::debug);
  logger.flush_on(spdlog::level::debug);
  return logger;
}

struct Outlets {
  std::mutex mutex;
  spdlog::logger out = make_logger(std::make_shared<spdlog::sinks::stdout_sink_st>(), "%v");
  spdlog::logger err = make_logger(std::make_shared<spdlog::sinks::stderr_sink_st>(), "%l: %v");
  std::optional<spdlog::logger> file;
  Level terminal_level = Level::info;
  std::set<std::string> warned;
};

Outlets& outlets() {
  static Outlets instance;
  return instance;
}

}  // namespace

void write(Level level, const std::string& message) {
  Outlets& to = outlets();
  const std::scoped_lock lock(to.mutex);
  const auto severity =
      static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
  if (level >= to.terminal_level) (level >= Level::warning ? to.err : to.out).log(severity, message);
  if (to.file) to.file->log(severity, message);
}

void warn_once(const Origin& origin, const std::string& message) {
  const std::string text = origin.prefix() + message;
  {
    const std::scoped_lock lock(outlets().mutex);
    if (!outlets().warned.insert(text).second) return;
  }
  write(Level::warning, text);
}

void set_terminal_level(Level level) {
  const std::scoped_lock lock(outlets().mutex);
  outlets().terminal_level = level;
}

void use_timed_stderr() {
  Outlets& to = outlets();
  const std::scoped_lock lock(to.mutex);
  to.err.set_pattern(kTimedPattern);
  to.out = to.err;
  to.terminal_level = Level::debug;
}

void copy_to(const std::filesystem::path& file) {
  Outlets& to = outlets();
  const std::scoped_lock lock(to.mutex);
  to.file.reset();
  if (file.empty()) return;
  to.file = make_logger(std::make_shared<spdlog::sinks::basic_file_sink_st>(file.string()), kTimedPattern);
}

}  // namespace vega::log
