#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "vega/summary.hpp"

namespace vega {
namespace {

using Row = std::vector<std::string>;

/// Three digits and a metric prefix, such as `52.1k` or `210 kB`.
std::string abbreviate(const Value& number, std::string_view unit = {}) {
  if (number.is_null()) return "-";
  double value = number.as_double();
  std::size_t power = 0;
  constexpr std::string_view kPrefixes[] = {"", "k", "M", "G", "T"};
  while (value >= 999.5 && power + 1 < std::size(kPrefixes)) {
    value /= 1000;
    ++power;
  }
  return fmt::format("{:.3g}{}{}{}", value, unit.empty() ? "" : " ", kPrefixes[power], unit);
}

std::string describe_latency(const Value& milliseconds) {
  if (milliseconds.is_null()) return "-";
  const double value = milliseconds.as_double();
  return fmt::format("{:.{}f} ms", value, value < 0.01 ? 4 : (value < 1 ? 3 : 1));
}

Row with_model(Row row, const Value& model, bool names_metric) {
  if (model.is_null()) return row;
  if (names_metric) row.push_back(model.contains("metric") ? model["metric"].as_string() : "-");
  row.insert(row.end(), {describe_score(model["validation"]), describe_score(model["test"]),
                         abbreviate(model["parameters"]), abbreviate(model["multiply_accumulates"]),
                         abbreviate(model["bytes"], "B"), describe_latency(model["latency_ms"])});
  return row;
}

Row comparison(const Value& against, const std::string& baseline, bool names_metric) {
  Row row = {"", "vs " + baseline, ""};
  if (names_metric) row.emplace_back();
  for (const char* key : {"validation", "test"}) {
    const char* sign = against.contains(key) && against[key].as_double() >= 0 ? "+" : "";
    row.push_back(against.contains(key) ? sign + describe_score(against[key]) : "");
  }
  for (const char* key : {"parameters", "multiply_accumulates", "bytes", "latency_ms"})
    row.push_back(against.contains(key) ? fmt::format("{:.2f}x", against[key].as_double()) : "");
  return row;
}

}  // namespace

std::string lay_out(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    lines.push_back(line.erase(line.find_last_not_of(' ') + 1));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string describe_seconds(double seconds) {
  const std::int64_t whole = std::llround(seconds);
  if (whole < 10) return fmt::format("{:.1f} s", seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string describe_score(const Value& score) {
  if (score.is_null()) return "-";
  const double value = score.as_double();
  const double size = std::abs(value);
  if (size >= 1e7 || (size < 1e-4 && size > 0)) return fmt::format("{:.2e}", value);
  return fmt::format("{:.{}f}", value, size < 10 ? 4 : (size < 1000 ? 2 : 0));
}

std::string describe_time(double seconds) {
  const auto whole = static_cast<std::time_t>(seconds);
  std::tm local{};
  ::localtime_r(&whole, &local);
  return fmt::format("{:%Y-%m-%d %H:%M:%S}", local);
}

std::string describe_steps(const Value& summary) {
  const Value& baseline = summary["baseline"];
  std::set<std::string> metrics;
  for (const Value& step : summary["steps"].as_list()) {
    if (step["best"].contains("metric")) metrics.insert(step["best"]["metric"].as_string());
  }
  // One metric is named in the heading, which keeps the table within 80 columns.
  const bool several = metrics.size() > 1;
  std::vector<Row> rows = {{"step", "status", "time", metrics.size() == 1 ? *metrics.begin() : "validation",
                            "test", "params", "MACs", "size", "latency"}};
  if (several) rows.front().insert(rows.front().begin() + 3, "metric");
  const bool given = !baseline.is_null() && !baseline.contains("step");
  if (given) rows.push_back(with_model({"original", "given", "-"}, baseline, several));

  for (const Value& step : summary["steps"].as_list()) {
    Row row = {step["name"].as_string(), step["status"].as_string()};
    if (row[1] != "not started") row.push_back(describe_seconds(step["seconds"].as_double()));
    rows.push_back(with_model(std::move(row), step["best"], several));
    if (const Value& against = step["against_baseline"]; !against.as_map().empty())
      rows.push_back(comparison(against, given ? "original" : baseline["step"].as_string(), several));
  }
  return lay_out(rows);
}

std::string describe_progress(const Value& step) {
  const Value& planned = step["planned_epochs"];
  if (planned == Value(0)) return "no epochs to train";
  Row parts = {
      fmt::format("{}{} epochs", step["epochs"], planned.is_null() ? "" : fmt::format("/{}", planned))};
  const bool searches = step["searches"].as_bool();
  if (searches) parts.push_back(fmt::format("{} trials", step["trials"]));
  if (const Value& failed = step["trials_by_status"]["failed"]; !failed.is_null())
    parts.push_back(fmt::format("{} failed", failed));
  if (const Value& best = step["best"]; best.contains("validation")) {
    parts.push_back(fmt::format("best {} {}{}", best["metric"], describe_score(best["validation"]),
                                searches ? fmt::format(" (trial {})", best["trial"]) : ""));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_running(const Value& step) {
  constexpr std::size_t kMostShown = 3;
  const Value::List& running = step["running"].as_list();
  Row parts;
  for (const Value& trial : std::span(running).first(std::min(running.size(), kMostShown))) {
    parts.push_back(fmt::format("{} (epoch {}/{})", trial["trial"],
                                std::min(trial["epoch"].as_int() + 1, trial["until"].as_int()),
                                trial["until"]));
  }
  if (running.size() > kMostShown) parts.push_back(fmt::format("{} more", running.size() - kMostShown));
  if (parts.empty()) return {};
  return fmt::format("running: trial{} {}", parts.size() > 1 ? "s" : "", fmt::join(parts, ", "));
}

}  // namespace vega
