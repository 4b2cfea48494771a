#include <algorithm>

#include "monitor_commands.hpp"
#include "vega/settings.hpp"
#include "vega/summary.hpp"

namespace vega::app {
namespace {

namespace fs = std::filesystem;

fs::path default_base() { return Settings::TaskPaths().base; }
bool is_task(const fs::path& folder) {
  std::error_code unreadable;
  return fs::is_regular_file(journal_in(folder), unreadable);
}

std::vector<fs::path> tasks_in(const fs::path& base) {
  std::vector<fs::path> tasks;
  std::error_code absent;
  for (const fs::path& folder : fs::directory_iterator(base, absent)) {
    if (is_task(folder)) tasks.push_back(fs::absolute(folder).lexically_normal());
  }
  return tasks;
}

std::vector<std::string> row_of(const Value& task) {
  std::vector<std::string> row = {task["task"].as_string(), task["status"].as_string()};
  if (task["started"].is_null()) return row;
  std::string step = task.contains("last_step") ? task["last_step"].as_string() : "-";
  if (task.contains("progress"))
    step += fmt::format(" {}%", static_cast<int>(100 * task["progress"].as_double()));
  row.insert(row.end(), {describe_time(task["started"].as_double()),
                         describe_seconds(task["seconds"].as_double()), step});
  if (task.contains("test")) {
    row.push_back(fmt::format("test {} {}", task["metric"], describe_score(task["test"])));
  } else if (task.contains("validation")) {
    row.push_back(fmt::format("{} {}", task["metric"], describe_score(task["validation"])));
  }
  return row;
}

void list_tasks(const fs::path& base, bool json) {
  Value::List tasks;
  for (const fs::path& root : tasks_in(base)) {
    try {
      tasks.push_back(read_headline(root));
    } catch (const std::runtime_error& error) {
      log::warn("{}", error.what());
      tasks.emplace_back(Value::Map{
          {"task", root.filename().string()}, {"folder", root.string()}, {"status", "unreadable"}});
    }
  }
  std::ranges::sort(tasks, {}, [](const Value& task) {
    return std::pair(task["started"].is_null() ? 0 : task["started"].as_double(), task["task"].as_string());
  });
  if (json) {
    fmt::print("{}\n", to_json(std::move(tasks), 2));
    return;
  }
  std::vector<std::vector<std::string>> rows = {{"task", "status", "started", "time", "step", "score"}};
  for (const Value& task : tasks) rows.push_back(row_of(task));
  fmt::print("{}\n", tasks.empty() ? "there are no tasks in " + fs::absolute(base).string() : lay_out(rows));
}

void show_task(const Value& summary) {
  const std::string& status = summary["status"].as_string();
  fmt::print("task {}: {}", summary["task"], status);
  if (status == "running" && !summary["pid"].is_null())
    fmt::print(" as process {} on {}", summary["pid"], summary["host"]);
  if (status == "dead") fmt::print("; its process ended without a word");
  fmt::print("\n");
  if (!summary.contains("updated")) return;
  fmt::print("config {}\nstarted {}, last event {}\n\n{}\n\n", summary["config"],
             describe_time(summary["started"].as_double()), describe_time(summary["updated"].as_double()),
             describe_steps(summary));
  if (const Value& step = running_step(summary); !step.is_null()) {
    fmt::print("{}: {}\n", step["name"], describe_progress(step));
    if (const std::string running = describe_running(step); !running.empty()) fmt::print("{}\n", running);
    if (step.contains("seconds_left"))
      fmt::print("about {} left in this step\n", describe_seconds(step["seconds_left"].as_double()));
  }
  for (const char* key : {"error", "model"}) {
    if (summary.contains(key)) fmt::print("{}: {}\n", key, summary[key]);
  }
  if (status != "running" && status != "finished")
    fmt::print("to go on, repeat its command with: --resume -t {}\n",
               shell_word(summary["task"].as_string()));
}

}  // namespace

std::vector<std::string> task_ids() {
  std::vector<std::string> ids;
  for (const fs::path& root : tasks_in(default_base())) ids.push_back(root.filename());
  return ids;
}

fs::path find_task(const std::string& task) {
  for (const fs::path& folder : {fs::path(task), default_base() / task}) {
    if (!task.empty() && is_task(folder)) return fs::canonical(folder);
  }
  throw InputError(fmt::format("'{}' is neither a task's folder nor a task in {}{}", task,
                               fs::absolute(default_base()).string(), suggest(task, task_ids())));
}

void status_command(const std::string& task, bool json) {
  if (task.empty()) {
    list_tasks(default_base(), json);
  } else if (!is_task(task) && !is_task(default_base() / task) && fs::is_directory(task)) {
    list_tasks(task, json);
  } else if (const Value summary = summarize(TaskView::load(find_task(task))); json) {
    fmt::print("{}\n", to_json(summary, 2));
  } else {
    show_task(summary);
  }
}

}  // namespace vega::app
