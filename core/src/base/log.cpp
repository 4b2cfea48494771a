#include "vega/log.hpp"

#include <fmt/ranges.h>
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
  /// With the escape codes that draw it.
  std::string footer;
};

Outlets& outlets() {
  static Outlets instance;
  return instance;
}

void emit(std::string_view codes) {
  std::fwrite(codes.data(), 1, codes.size(), stdout);
  std::fflush(stdout);
}

/// The cursor rests at the footer's start, so this holds however the window has been resized since.
constexpr std::string_view kEraseFooter = "\r\x1b[J";

}  // namespace

void write(Level level, const std::string& message) {
  Outlets& to = outlets();
  const std::scoped_lock lock(to.mutex);
  const auto severity =
      static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
  if (level >= to.terminal_level) {
    if (!to.footer.empty()) emit(kEraseFooter);
    (level >= Level::warning ? to.err : to.out).log(severity, message);
    if (!to.footer.empty()) emit(to.footer);
  }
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

void set_footer(const std::vector<std::string>& lines) {
  Outlets& to = outlets();
  const std::scoped_lock lock(to.mutex);
  std::string footer;
  if (!lines.empty() && to.terminal_level <= Level::info) {
    // Wrapping is off meanwhile, so that the terminal cuts long lines and their number is known.
    footer = fmt::format("\x1b[?7l{}\n\x1b[?7h\x1b[{}A", fmt::join(lines, "\n"), lines.size());
  }
  if (footer == to.footer) return;
  emit(fmt::format("{}{}", kEraseFooter, footer));
  to.footer = std::move(footer);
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
