#include "monitor/progress.hpp"

#include <fmt/color.h>
#include <unistd.h>

#include <algorithm>

#include "vega/log.hpp"
#include "vega/process.hpp"
#include "vega/summary.hpp"

namespace vega {
namespace {

constexpr double kDrawingInterval = 0.2;
/// Lines come ever more seldom, from the first of these intervals to the second.
constexpr double kFirstLineInterval = 5;
constexpr double kLastLineInterval = 300;

std::string styled(const std::string& text, fmt::text_style style) {
  return environment("NO_COLOR").empty() ? fmt::format(style, "{}", text) : text;
}

std::string bar(double share) {
  constexpr int kWidth = 24;
  const int filled = static_cast<int>(share * kWidth);
  return fmt::format("{}{}", styled(fmt::format("{:━<{}}", "", filled), fg(fmt::terminal_color::cyan)),
                     styled(fmt::format("{:─<{}}", "", kWidth - filled), fmt::emphasis::faint));
}

std::string describe_times(const Value& step) {
  std::string spent = describe_seconds(step["seconds"].as_double());
  if (!step.contains("progress")) return spent;
  return fmt::format("{}% in {}, about {} left", static_cast<int>(100 * step["progress"].as_double()), spent,
                     describe_seconds(step["seconds_left"].as_double()));
}

std::vector<std::string> draw(const Value& summary) {
  const Value& step = running_step(summary);
  if (step.is_null()) return {};
  const Value::List& steps = summary["steps"].as_list();
  const double share = step.contains("progress") ? step["progress"].as_double() : 0;
  return {"",
          fmt::format("{} ({}/{}) {} {}", styled(step["name"].as_string(), fmt::emphasis::bold),
                      &step - steps.data() + 1, steps.size(), bar(share), describe_times(step)),
          "  " + describe_progress(step), "  " + styled(describe_running(step), fmt::emphasis::faint)};
}

}  // namespace

Progress::Progress()
    : on_terminal_(::isatty(STDOUT_FILENO) == 1 && !environment("TERM").empty() &&
                   environment("TERM") != "dumb"),
      next_line_(seconds_after(start_, kFirstLineInterval)) {}

Progress::~Progress() { log::set_footer({}); }

void Progress::update(const TaskView& task) {
  const Clock::time_point now = Clock::now();
  if (on_terminal_ && now >= next_drawing_) {
    next_drawing_ = seconds_after(now, kDrawingInterval);
    // A job in the background must not draw over what the user types.
    const pid_t front = ::tcgetpgrp(STDOUT_FILENO);
    const bool in_front = front < 0 || front == ::getpgrp();
    log::set_footer(in_front ? draw(summarize(task)) : std::vector<std::string>());
  }
  if (now < next_line_) return;
  next_line_ =
      seconds_after(now, std::clamp(seconds_between(start_, now) / 4, kFirstLineInterval, kLastLineInterval));
  const Value summary = summarize(task);
  const Value& step = running_step(summary);
  if (step.is_null()) return;
  log::write(on_terminal_ ? log::Level::debug : log::Level::info,
             fmt::format("{}: {}; {}", step["name"], describe_times(step), describe_progress(step)));
}

}  // namespace vega
