#include "vega/settings.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "vega/class_factory.hpp"
#include "workers/machine.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

const std::vector<std::string> kLevels = {"debug", "info", "warn", "error", "critical"};
constexpr int kMostProcesses = 4096;
/// Ten years, which the clocks can still add to the present.
constexpr double kLongestSeconds = 3.2e8;

/// The section as it is written.
struct General {
  Settings settings;
  std::optional<int> workers;
  std::optional<bool> parallel_search;
  int devices_per_trainer = 1;
  std::string backend = "pytorch";
  std::string device;
  std::string device_category;
  std::string level = "info";
  Value task_id;
  Value time_limit;
  Value timeout;
  Value memory;
  Value silence;

  void describe(Schema& s) {
    s.field("seed", settings.seed, "Decides splits, samples and initial weights.").at_least(0);
    s.field("workers", workers, "Concurrent trials. Default: one for each core or GPU.")
        .at_least(1)
        .at_most(kMostProcesses);
    s.field("threads", settings.threads, "For each trial or rank. Default: its share of the cores.")
        .at_least(1)
        .at_most(kMostProcesses);
    s.field("device", device, "Default: auto, which is cuda if a GPU is visible.")
        .one_of({"auto", "cpu", "cuda"});
    s.field("plugins", settings.plugins, "Libraries, or folders of them, to load.").existing();
    s.field("time_limit", time_limit, "Ends the invocation in this time, such as 90s, 10m or 1h30m.");
    s.field("quota", settings.quota, "Rejects candidates untrained, such as 'flops < 0.1 and params < 500'.");
    s.field("worker.timeout", timeout,
            "Fails a trial whose turn on a worker takes longer; seconds or as 10m.");
    s.field("worker.memory", memory, "Fails a trial whose worker takes more; bytes or as 512M or 4G.");
    s.field("clean_worker_dir", settings.clean_worker_dir, "Delete the losers' checkpoints after a search.");
    s.field("skip_trainer_error", settings.skip_trainer_error, "If false, a failed trial ends the run.");
    s.field("python_command", settings.python_command, "Runs a script whose name ends with .py.");
    s.field("logger.level", level, "The least that the terminal shows.").one_of(kLevels);
    s.field("task.local_base_path", settings.task.base, "Holds the task folders.");
    s.field("task.task_id", task_id, "The task folder's name. Default: the time of the start.");
    s.field("task.output_subpath", settings.task.output, "Results, inside the task folder.");
    s.field("task.log_subpath", settings.task.logs, "Logs, inside the task folder.");
    s.field("task.worker_subpath", settings.task.workers, "A trial's files, inside the task folder.");
    s.field("task.backup_base_path", settings.task.backup,
            "The output folder is copied here after each step.");
    Settings::Cluster& cluster = settings.cluster;
    s.field("cluster.launcher", cluster.launcher, "local or mpi. Default: mpi if there are other machines.")
        .holds("transport");
    s.field("cluster.slaves", cluster.others, "The other machines. Default: those of a Slurm allocation.");
    s.field("cluster.master_ip", cluster.master, "This machine's address, which picks the interface.");
    s.field("cluster.interface", cluster.interface, "The network to use, such as eth1 or 10.1.0.0/16.");
    s.field("cluster.remote_shell", cluster.remote_shell,
            "Starts a command on another machine. Default: ssh.");
    s.field("cluster.timeout", silence, "A machine that is silent for this long is lost. Default: 30s.");
    s.field("parallel_search", parallel_search, "False means one worker.");
    s.field("parallel_fully_train", settings.parallel_fully_train, "Train a step's models at the same time.");
    s.field("devices_per_trainer", devices_per_trainer, "Without a GPU, the same as threads.")
        .at_least(1)
        .at_most(kMostProcesses);
    s.field("device_category", device_category, "Vega's name for device.").one_of({"CPU", "GPU", "NPU"});
    s.field("backend", backend, "Only Vega's PyTorch configs are supported.").one_of({"pytorch", "p"});
    s.ignored({"ms_execute_mode", "dataset_sink_mode", "TF_CPP_MIN_LOG_LEVEL", "data_format", "requires",
               "device_evaluate_before_train", "cluster.listen_port", "cluster.num_workers",
               "cluster.show_all_ranks", "cluster.enable_broadcast_buffers"});
    s.refused("cluster.standalone_boot", "vega starts its own workers");
    s.refused("security", "there is no such mode: a local run opens no port and runs no code from its files");
  }
};

/// From a plain number, or from numbers with units.
std::optional<double> read_amount(const Value& value, const std::map<char, double>& units,
                                  std::string_view expected) {
  if (value.is_null()) return std::nullopt;
  double total = value.is_number() ? value.as_double() : 0;
  std::string text = value.is_number() ? "" : value.as_string();
  std::erase(text, ' ');
  for (const char *at = text.c_str(), *end = at + text.size(); at != end;) {
    double amount = 0;
    const auto [unit, error] = std::from_chars(at, end, amount);
    if (error != std::errc() || !units.contains(*unit) || amount < 0) {
      throw InputError(value.origin(), "expected {}, got '{}'", expected, value);
    }
    total += amount * units.at(*unit);
    at = unit + 1;
  }
  if (!(total > 0)) throw InputError(value.origin(), "must be above 0, got {}", value);
  return total;
}

std::optional<double> read_duration(const Value& value) {
  const auto seconds = read_amount(value, {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}},
                                   "a duration such as 90s, 10m or 1h30m");
  return seconds > kLongestSeconds ? kLongestSeconds : seconds;
}

std::optional<std::int64_t> read_size(const Value& value) {
  const auto bytes = read_amount(value, {{'K', 0x1p10}, {'M', 0x1p20}, {'G', 0x1p30}, {'T', 0x1p40}},
                                 "a size such as 512M or 4G");
  if (!bytes) return std::nullopt;
  return static_cast<std::int64_t>(std::min(*bytes, 0x1p62));
}

void settle_cluster(Settings::Cluster& cluster) {
  const bool local = cluster.launcher == Value("local");
  if (local) cluster.others.clear();
  if (!local && cluster.others.empty()) {
    for (const std::string& node : other_slurm_nodes()) cluster.others.emplace_back(node);
  }
  std::erase(cluster.others, cluster.master);
  // A name goes into a launcher's list of hosts, and from there to ssh.
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  };
  for (const Value& host : cluster.others) {
    const std::string& name = host.as_string();
    if (name.empty() || name.starts_with('-') || !std::ranges::all_of(name, is_plain))
      throw InputError(host.origin(), "'{}' is neither a host name nor an IPv4 address", name);
    if (std::ranges::count(cluster.others, host) > 1)
      throw InputError(host.origin(), "'{}' is listed twice", name);
  }
  if (!cluster.launcher.is_null()) return;
  cluster.launcher =
      cluster.others.empty() ? Value("local") : Value("mpi").set_origin(cluster.others[0].origin());
}

void check_task_paths(const Settings::TaskPaths& task, const Value& section) {
  if (task.id.find('/') != std::string::npos || task.id == "." || task.id == "..") {
    throw InputError(section["task_id"].origin(), "must be a plain folder name, got '{}'", task.id);
  }
  for (const char* key : {"output_subpath", "log_subpath", "worker_subpath"}) {
    if (section[key].is_null()) continue;
    const fs::path path = fs::path(section[key].as_string()).lexically_normal();
    if (path.empty() || path.is_absolute() || *path.begin() == ".." || path == "." ||
        *path.begin() == "cache") {
      throw InputError(section[key].origin(), "must be a folder of its own inside the task folder");
    }
  }
  const fs::path trial = task.workers;
  if (trial.filename() != "[worker_id]" ||
      trial.parent_path().string().find("[step_name]") == std::string::npos) {
    throw InputError(section["worker_subpath"].origin(), "must hold [step_name] and end with /[worker_id]");
  }
}

int gpus_to_use(const General& general, const Value& section) {
  if (general.device_category == "NPU") {
    throw InputError(section["device_category"].origin(), "NPUs are not supported; use GPU or CPU");
  }
  const bool by_category = general.device.empty() && !general.device_category.empty();
  const std::string category_device = general.device_category == "GPU" ? "cuda" : "cpu";
  const std::string device = by_category ? category_device : general.device;
  if (device == "cpu") return 0;
  const int gpus = visible_gpus();
  if (gpus == 0 && device == "cuda") {
    throw InputError(section[by_category ? "device_category" : "device"].origin(),
                     "no GPU is visible, or this build's LibTorch has no CUDA; set general.device to cpu");
  }
  return gpus;
}

}  // namespace

Declaration Settings::declaration() { return declaration_of<General>(); }

Settings Settings::read(const Value& general) {
  const auto given = read_params<General>(general, "general");
  Settings settings = given.settings;
  settle_cluster(settings.cluster);
  settings.hosts = 1 + static_cast<int>(settings.cluster.others.size());
  if (!given.task_id.is_null() && !given.task_id.is_int() && !given.task_id.is_string()) {
    throw InputError(given.task_id.origin(), "expected text; put the id in quotes");
  }
  if (!given.task_id.is_null()) settings.task.id = format_as(given.task_id);
  check_task_paths(settings.task, general["task"]);
  settings.log_level = static_cast<log::Level>(std::ranges::find(kLevels, given.level) - kLevels.begin());
  settings.time_limit = read_duration(given.time_limit);
  settings.job_timeout = read_duration(given.timeout);
  settings.job_memory = read_size(given.memory);
  settings.cluster.timeout = read_duration(given.silence).value_or(settings.cluster.timeout);

  settings.cores = usable_cores();
  settings.memory = usable_memory();
  settings.gpus = gpus_to_use(given, general);
  if (!settings.threads && settings.gpus == 0 && given.devices_per_trainer > 1) {
    settings.threads = given.devices_per_trainer;
  }
  int room = settings.gpus > 0 ? settings.gpus : settings.cores / settings.threads.value_or(1);
  if (settings.job_memory) room = std::min<std::int64_t>(room, settings.memory / *settings.job_memory);
  settings.workers =
      given.workers.value_or(given.parallel_search == false ? 1 : settings.hosts * std::max(room, 1));
  return settings;
}

}  // namespace vega
