#include "vega/pipeline.hpp"

#include <algorithm>

#include "data/need.hpp"
#include "monitor/monitor.hpp"
#include "pipeline/resume.hpp"
#include "pipeline/status_file.hpp"
#include "vega/collective.hpp"
#include "vega/files.hpp"
#include "vega/yaml.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

Settings read_settings(const Value& config, PipelineOptions& options) {
  Settings settings = Settings::read(config["general"]);
  if (options.resume_or_start) {
    if (settings.task.id.empty()) throw InputError("--resume-or-start needs a task id; give one with -t");
    options.resume = fs::exists(TaskFolder(settings.task).journal());
  }
  settings.plugins.insert(settings.plugins.end(), options.plugins.begin(), options.plugins.end());
  settings.task.id = options.resume
                         ? existing_task_id(settings.task, fs::weakly_canonical(options.config.files.at(0)))
                         : new_task_id(settings.task);
  return settings;
}

Value to_value(const Handover& model, const TaskFolder& task) {
  const bool inside = task.holds(model.weights);
  return Value::Map{
      {"id", model.id},
      {"description", model.description},
      {"hyperparameters", model.hyperparameters},
      {"weights", (inside ? model.weights.lexically_relative(task.root()) : model.weights).string()},
      {"origin_step", model.origin_step}};
}

}  // namespace

PipeStep::~PipeStep() = default;
Finisher::~Finisher() = default;

Value StepRun::event(std::string_view kind, Value::Map fields) const {
  fields.insert(fields.begin(), {{"event", kind}, {"step", name}});
  return fields;
}

class Pipeline::Runner {
 public:
  explicit Runner(PipelineOptions options)
      : options_(std::move(options)),
        config_(load_config(options_.config)),
        settings_(read_settings(config_, options_)),
        factory_(ClassFactory::standard(settings_.plugins)),
        task_(settings_.task),
        status_(task_, steps_),
        monitor_(factory_) {
    static_cast<void>(factory_.get(Transport::kKind, settings_.cluster.launcher));
    std::vector<StepOutput> earlier;
    std::vector<std::string> names;
    for (const Value& listed : config_["pipeline"].as_list()) {
      const StepContext context{factory_, settings_, task_, config_, listed.as_string(), earlier, true};
      const ClassSpec spec = ClassSpec::flat(context.section("pipe_step"));
      StepPlan plan = factory_.create<PipeStep>(spec, context)->plan();
      plan.identity.set_path("general.seed", settings_.seed)
          .set("after", names.empty() ? Value() : names.back());
      earlier.push_back({context.name, plan.models});
      steps_.push_back({context.name, spec.type.as_string(), std::move(plan)});
      names.push_back(context.name);
    }
    static_cast<void>(
        factory_.create_all<Finisher>({factory_, settings_, task_, config_, {}, earlier, true}));
    if (!options_.restart.empty() && std::ranges::find(names, options_.restart) == names.end()) {
      throw InputError(fmt::format("--restart: there is no step named '{}'{}", options_.restart,
                                   suggest(options_.restart, names)));
    }
  }

  [[nodiscard]] const TaskFolder& task() const { return task_; }
  [[nodiscard]] std::string describe() const { return describe_plan(steps_, settings_); }

  std::vector<Handover> run() {
    log::set_terminal_level(settings_.log_level);
    fs::create_directories(task_.root());
    Journal journal(task_.journal(), [this](const Value& event, const TaskView& task) {
      status_.mark_stale();
      monitor_.see(event, task);
      if (task.live && options_.on_event) options_.on_event(event);
    });
    std::optional<WorkerPool> workers(std::in_place, factory_, settings_, [&] {
      if (options_.should_stop && options_.should_stop()) throw Interrupted();
      status_.refresh(journal.state());
      monitor_.tick(journal.view());
    });
    const ResumePoint point = begin(journal, *workers);
    try {
      run_steps(journal, point, *workers);
    } catch (...) {
      workers.reset();
      try {
        conclude(journal, std::current_exception());
      } catch (const std::system_error& error) {
        log::warn("{}", error.what());
      }
      throw;
    }
    workers.reset();
    conclude(journal, nullptr);
    fs::remove_all(task_.cache());
    return models_of(steps_.back().name, journal);
  }

 private:
  /// Does all that can still refuse the run, and only then changes what the task has.
  ResumePoint begin(Journal& journal, WorkerPool& workers) {
    if (!options_.resume && !journal.empty())
      throw InputError(fmt::format("the task {} exists", task_.root().string()));
    const fs::path config_file = fs::weakly_canonical(options_.config.files.at(0));
    if (journal.empty()) {
      journal.append(
          Value::Map{{"event", "task"}, {"format", kJournalFormat}, {"config", config_file.string()}});
    }
    Value data;
    try {
      data = decode_data();
    } catch (const InputError&) {
      if (!options_.resume) fs::remove_all(task_.root());
      throw;
    }
    const ResumePoint point = find_resume_point(steps_, journal.state(), settings_, options_.restart);
    fs::create_directories(task_.logs());
    workers.connect(task_, data);

    log::copy_to(task_.logs() / "pipeline.log");
    write_file(task_.output() / options_.config.files.at(0).filename(), to_yaml(config_));
    monitor_.begin(journal, steps_, settings_);
    log::info("{} task {} in {}", options_.resume ? "resuming" : "starting", task_.id(),
              task_.root().string());
    log::info("{}", describe());
    // From the last step back, so that a run that ends halfway leaves no step that rests on a replaced one.
    for (std::size_t index = steps_.size(); index-- > point.step + (point.afresh ? 0 : 1);) {
      set_aside(steps_[index].name, task_, journal);
    }
    return point;
  }

  /// Returns what other machines must find.
  Value decode_data() {
    Value needs;
    for (PlannedStep& step : steps_) {
      Value::List fingerprints;
      for (const Value& section : step.plan.datasets) {
        Value need = Value::Map{{"step", step.name},
                                {"section", section},
                                {"seed", settings_.seed},
                                {"searches", step.plan.searches},
                                {"cache", task_.cache().string()}};
        fingerprints.emplace_back(open_data(factory_, need, settings_.cores));
        needs.push_back(need.set("fingerprint", fingerprints.back()));
      }
      step.plan.identity.set("data", fingerprints);
    }
    return needs;
  }

  void run_steps(Journal& journal, const ResumePoint& point, WorkerPool& workers) {
    std::vector<StepOutput> earlier;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const PlannedStep& step = steps_[index];
      StepRun run{step.name, journal, workers, Clock::time_point::max()};
      if (settings_.time_limit) run.deadline = seconds_after(started_, *settings_.time_limit);
      for (const PlannedStep& later : std::span(steps_).subspan(index + 1)) {
        run.later_searches += later.plan.searches ? 1 : 0;
        run.later_epochs += later.plan.searches ? 0 : later.plan.epochs.value_or(0);
      }
      if (index < point.step) {
        log::info("{}: already finished", step.name);
      } else {
        run_step(step, earlier, run);
        back_up();
      }
      earlier.push_back({step.name, models_of(step.name, journal)});
      monitor_.assess({factory_, settings_, task_, config_, {}, earlier}, run);
    }
    const StepContext context{factory_, settings_, task_, config_, {}, earlier};
    for (const auto& finisher : factory_.create_all<Finisher>(context))
      finisher->run(journal.state(), workers);
  }

  void run_step(const PlannedStep& step, const std::vector<StepOutput>& earlier, StepRun& run) {
    Value objectives = Value::Map{};
    for (const auto& [name, maximize] : step.plan.objectives) objectives.set(name, maximize ? "MAX" : "MIN");
    run.journal.append(run.event("step", {{"type", step.type},
                                          {"searches", step.plan.searches},
                                          {"objectives", objectives},
                                          {"identity", step.plan.identity}}));
    StepResult result;
    try {
      const StepContext context{factory_, settings_, task_, config_, step.name, earlier};
      result = factory_.create<PipeStep>(ClassSpec::flat(context.section("pipe_step")), context)->run(run);
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      log::debug("{} failed: {}", step.name, error.what());
      run.journal.append(run.event("step_end", {{"error", error.what()}}));
      throw;
    }
    Value::List models;
    for (const Handover& model : result.models) models.push_back(to_value(model, task_));
    Value end = run.event("step_end", {{"models", models}});
    if (result.cut_short) end.set("cut_by", *settings_.time_limit);
    run.journal.append(end);
    run.journal.sync();
  }

  [[nodiscard]] std::vector<Handover> models_of(const std::string& step, const Journal& journal) const {
    std::vector<Handover> models = journal.state().steps.at(step).models;
    for (Handover& model : models) {
      if (!model.weights.empty()) model.weights = task_.root() / model.weights;
    }
    return models;
  }

  void conclude(Journal& journal, const std::exception_ptr& failure) {
    monitor_.conclude(journal, failure);
    log::copy_to({});
    status_.write(journal.state(), true);
    back_up();
  }

  void back_up() const {
    if (settings_.task.backup.empty()) return;
    const fs::path copy = settings_.task.backup / task_.id();
    fs::create_directories(copy);
    fs::copy(task_.output(), copy, fs::copy_options::recursive | fs::copy_options::update_existing);
  }

  Clock::time_point started_ = Clock::now();
  PipelineOptions options_;
  Value config_;
  Settings settings_;
  ClassFactory factory_;
  TaskFolder task_;
  std::vector<PlannedStep> steps_;
  StatusFile status_;
  Monitor monitor_;
};

Pipeline::Pipeline(PipelineOptions options) : runner_(std::make_unique<Runner>(std::move(options))) {}
Pipeline::~Pipeline() = default;
const TaskFolder& Pipeline::task() const { return runner_->task(); }
std::string Pipeline::describe() const { return runner_->describe(); }
std::vector<Handover> Pipeline::run() { return runner_->run(); }

}  // namespace vega
