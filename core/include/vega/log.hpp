#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "vega/error.hpp"

/// Messages for the user. In `vega` they reach the terminal and `logs/pipeline.log`; in a worker, the log of
/// the trial.
namespace vega::log {

enum class Level { debug, info, warning, error, critical };

void write(Level level, const std::string& message);
/// A warning about a setting. It is shown once, however many trials read that setting.
void warn_once(const Origin& origin, const std::string& message);

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}
template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}
template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

/// The least level that the terminal shows. Warnings and errors go to stderr, the rest to stdout.
void set_terminal_level(Level level);
/// Keeps these lines below the messages on stdout, which must be a terminal, until others replace them. They
/// are shown at the level `info`.
void set_footer(const std::vector<std::string>& lines);
/// Stops writing to the terminal, and writes timed lines of every level to stderr, as a worker does.
void use_timed_stderr();
/// Also appends every message to `file`, with its time. An empty path ends that.
void copy_to(const std::filesystem::path& file);

}  // namespace vega::log
