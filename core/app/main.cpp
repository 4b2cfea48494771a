#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <span>

#include "commands.hpp"
#include "completion_command.hpp"
#include "init_command.hpp"
#include "monitor_commands.hpp"
#include "new_plugin_command.hpp"
#include "predict_command.hpp"
#include "vega/log.hpp"
#include "vega/manual.hpp"
#include "vega/version.hpp"

namespace vega::app {
namespace {

constexpr const char* kExamples = R"(Examples:
  vega init data.csv > config.yaml          propose a config for a table or a folder of images
  vega config.yaml                          run a pipeline
  vega config.yaml --dry-run                check it and print its plan
  vega config.yaml --set general.seed=3     change a key
  vega config.yaml --resume                 go on with its latest task
  vega status                               list the tasks, live or ended
  vega predict tasks/ID new.csv -o out.csv  predict with its model
  vega list search_algorithm BOHB           show a class's parameters
  vega new-plugin focal --kind loss         start a plugin from a working example
  vega schema > vega.schema.json            let an editor complete configs)";

/// A flag of Vega's, and the key that it sets. A key outside `general` is replaced wherever it stands.
struct VegaFlag {
  enum class Type : std::uint8_t { text, number, flag, list };
  std::string_view brief;
  std::string_view name;
  const char* key;
  Type type;
};

constexpr std::array kVegaFlags = {
    VegaFlag{"-t", "--task_id", "general.task.task_id", VegaFlag::Type::text},
    VegaFlag{"-b", "--backend", "general.backend", VegaFlag::Type::text},
    VegaFlag{"-d", "--device", "general.device", VegaFlag::Type::text},
    VegaFlag{"-dt", "--dataset", "dataset.type", VegaFlag::Type::text},
    VegaFlag{"-dp", "--data_path", "data_path", VegaFlag::Type::text},
    VegaFlag{"-bs", "--batch_size", "batch_size", VegaFlag::Type::number},
    VegaFlag{"-es", "--epochs", "epochs", VegaFlag::Type::number},
    VegaFlag{"-ps", "--parallel_search", "general.parallel_search", VegaFlag::Type::flag},
    VegaFlag{"-pt", "--parallel_fully_train", "general.parallel_fully_train", VegaFlag::Type::flag},
    VegaFlag{"-sa", "--standalone_boot", "general.cluster.standalone_boot", VegaFlag::Type::flag},
    VegaFlag{"-ws", "--num_workers", "general.cluster.num_workers", VegaFlag::Type::number},
    VegaFlag{"-mi", "--master_ip", "general.cluster.master_ip", VegaFlag::Type::text},
    VegaFlag{"-p", "--listen_port", "general.cluster.listen_port", VegaFlag::Type::number},
    VegaFlag{"-sv", "--slaves", "general.cluster.slaves", VegaFlag::Type::list},
};

void add_vega_flag(CLI::App& app, const VegaFlag& flag, ConfigSources& config) {
  const std::string key = flag.key;
  const bool general = key.starts_with("general.");
  const auto store = [&config, key, general, name = std::string(flag.name)](Value value) {
    value.set_origin({.file = name, .key = key});
    (general ? config.assignments : config.replacements).push_back({key, std::move(value)});
  };
  const bool one_letter = flag.brief.size() == 2;
  const std::string names = one_letter ? fmt::format("{},{}", flag.brief, flag.name) : std::string(flag.name);
  const std::string help = (general ? "Sets " : "Replaces every ") + key +
                           (one_letter ? "" : fmt::format("; also {}", flag.brief));
  CLI::Option* option = nullptr;
  switch (flag.type) {
    case VegaFlag::Type::text:
      option = app.add_option_function<std::string>(names, store, help);
      break;
    case VegaFlag::Type::number:
      option = app.add_option_function<std::int64_t>(names, store, help);
      break;
    case VegaFlag::Type::flag:
      option = app.add_option_function<bool>(names, store, help);
      break;
    case VegaFlag::Type::list:
      option = app.add_option_function<std::vector<std::string>>(
          names, [store](const auto& items) { store(Value::list_of(items)); }, help);
      break;
  }
  option->group("Vega's flags");
  if (key != "general.device") return;
  option->transform([](const std::string& name) {
    if (name == "NPU") throw CLI::ValidationError("NPUs are not supported; use GPU or CPU");
    return name == "GPU" ? "cuda" : CLI::detail::to_lower(name);
  });
}

/// The words in CLI11's reversed order, with flags such as `-dt` spelt out: it would read that as `-d t`.
std::vector<std::string> spell_out(std::span<char*> words) {
  std::vector<std::string> spelt(words.rbegin(), words.rend());
  for (const VegaFlag& flag : kVegaFlags) std::ranges::replace(spelt, flag.brief, flag.name);
  return spelt;
}

CLI::App* add_predict(CLI::App& app, PredictRequest& request) {
  CLI::App* predict =
      app.add_subcommand("predict", "Writes a model's predictions for raw rows or images as CSV");
  PredictorOptions& options = request.options;
  predict->add_option("MODEL", request.model, "A bundle or a task folder")->required();
  predict->add_option("INPUT", request.input, "A table, an image, or a folder of images")->required();
  predict->add_option("-o,--output", request.output, "By default the standard output")->type_name("FILE");
  predict->add_option("--keep", request.keep, "Copies a column")->type_name("COL")->allow_extra_args(false);
  predict->add_option("--backend", options.backend, "native or onnx; by default the bundle's first");
  predict->add_option("--threads", options.threads, "By default all cores")->check(CLI::PositiveNumber);
  predict->add_option("--batch-size", options.batch_size, "For each thread")->check(CLI::PositiveNumber);
  predict->add_option("--plugin", options.plugins, "Loads a library")
      ->type_name("LIB.so")
      ->allow_extra_args(false);
  return predict;
}

int dispatch(int argc, char** argv) {
  CLI::App app("Searches, prunes and trains neural networks, as a config says.", "vega");
  app.footer(kExamples);
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", "vega " VEGA_VERSION);

  PipelineOptions options;
  std::vector<std::string> assignments;
  bool dry_run = false;
  bool security = false;
  app.add_option("CONFIG", options.config.files, "YAML or JSON; later files overlay earlier ones")
      ->type_name("FILE");
  app.add_option("--set", assignments, "Sets a dotted key")->type_name("KEY=VALUE")->allow_extra_args(false);
  app.add_option("--plugin", options.plugins, "Loads a library")
      ->type_name("LIB.so")
      ->allow_extra_args(false);
  app.add_flag("--dry-run", dry_run, "Checks everything, prints the plan and stops");
  auto* resume =
      app.add_flag("-r,--resume", options.resume, "Continues the task of -t, or the latest of this config");
  app.add_flag("--resume-or-start", options.resume_or_start,
               "Continues the task of -t if it exists, and else starts it")
      ->excludes(resume);
  app.add_option("--restart", options.restart, "Does this step and those after it again")
      ->type_name("STEP")
      ->needs(resume);
  for (const VegaFlag& flag : kVegaFlags) add_vega_flag(app, flag, options.config);
  app.add_flag("-s,--security", security)->group("");

  std::string kind;
  std::string name;
  CLI::App* list = app.add_subcommand(
      "list", "Lists the classes, or the parameters of one; 'list general' lists that section's keys");
  list->fallthrough();
  list->add_option("KIND", kind, "Such as dataset, network or search_algorithm");
  list->add_option("NAME", name, "A class of that kind");

  const CLI::App* schema =
      app.add_subcommand("schema", "Prints a JSON Schema of configs, for editors")->fallthrough();
  const CLI::App* reference =
      app.add_subcommand("reference", "Prints all classes and their parameters as Markdown")->fallthrough();
  CLI::App* new_plugin =
      app.add_subcommand("new-plugin", "Writes a CMake project with a class, a config and a test");
  new_plugin->add_option("NAME", name, "The new folder; my_loss gets the class MyLoss")->required();
  new_plugin->add_option("--kind", kind, "As 'vega list' spells it, or operation")
      ->type_name("KIND")
      ->required();

  InitArguments wanted;
  CLI::App* init =
      app.add_subcommand("init", "Prints a config for your data; --set gives keys of dataset.common");
  init->fallthrough();
  init->add_option("DATA", wanted.data, "A table, or a folder of images")->required();
  init->add_option("--target", wanted.target, "The column to predict")->type_name("COLUMN");
  init->add_option("--weights", wanted.weights, "An image model's weights, to fine-tune")->type_name("FILE");

  PredictRequest request;
  const CLI::App* predict = add_predict(app, request);

  std::string task;
  bool json = false;
  CLI::App* status = app.add_subcommand("status", "Lists the tasks, or shows one, live or ended");
  status->add_option("TASK", task, "A task's id or folder, or a folder of tasks; by default ./tasks");
  status->add_flag("--json", json, "Prints JSON");
  CLI::App* stop = app.add_subcommand("stop", "Ends a task's run so that it can be resumed");
  CLI::App* report = app.add_subcommand("report", "Writes a task's output/report.html, also while it runs");
  report->fallthrough();
  for (CLI::App* command : {stop, report})
    command->add_option("TASK", task, "A task's id or folder")->required();

  if (argc > 1 && std::string_view(argv[1]) == "--complete") {
    completion_command(outline_of(app), {argv + 2, argv + argc});
    return 0;
  }
  try {
    app.parse(spell_out({argv + 1, argv + argc}));
    if (app.get_subcommands().empty() && options.config.files.empty()) throw CLI::RequiredError("CONFIG");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (list->parsed()) {
    if (!options.config.files.empty()) throw InputError("list takes at most a kind and a name");
    list_command(kind, name, options.plugins);
    return 0;
  }
  if (schema->parsed() || reference->parsed()) {
    if (!options.config.files.empty())
      throw InputError("this command takes no config; name libraries with --plugin");
    const ClassFactory factory = ClassFactory::standard(options.plugins);
    fmt::print("{}", schema->parsed() ? to_json(config_schema(factory), 1) + "\n" : class_reference(factory));
    return 0;
  }
  if (new_plugin->parsed()) {
    if (!options.config.files.empty()) throw InputError("new-plugin takes one name");
    new_plugin_command(name, kind);
    return 0;
  }
  if (init->parsed()) {
    if (!options.config.files.empty()) throw InputError("init takes one table or folder");
    init_command(wanted, assignments, options.plugins);
    return 0;
  }
  if (predict->parsed()) {
    if (!options.config.files.empty()) throw InputError("predict takes a model and an input, and no config");
    std::ranges::copy(options.plugins, std::back_inserter(request.options.plugins));
    predict_command(request);
    return 0;
  }
  if (status->parsed() || stop->parsed() || report->parsed()) {
    if (!options.config.files.empty()) throw InputError("this command takes one task, and no config");
    if (status->parsed()) status_command(task, json);
    if (stop->parsed()) stop_command(task);
    if (report->parsed()) report_command(task, options.plugins);
    return 0;
  }
  if (security) assignments.emplace_back("general.security=true");
  for (const std::string& assignment : assignments)
    options.config.assignments.push_back(Override::parse(assignment));
  return run_command(std::move(options), dry_run, {argv, argv + argc});
}

}  // namespace
}  // namespace vega::app

int main(int argc, char** argv) {
  try {
    return vega::app::dispatch(argc, argv);
  } catch (const std::exception& error) {
    vega::log::write(vega::log::Level::error, error.what());
    return dynamic_cast<const vega::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
