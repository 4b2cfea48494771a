#include "completion_command.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "commands.hpp"
#include "monitor_commands.hpp"
#include "new_plugin_command.hpp"

namespace vega::app {
namespace {

using Option = CommandOutline::Option;

struct Choices {
  bool files = false;
  /// With their descriptions.
  std::map<std::string, std::string> words;
};

bool is_named(const Option& option, std::string_view name) {
  return std::ranges::find(option.names, name) != option.names.end();
}

/// What the words before the cursor leave open.
class Line {
 public:
  Line(const CommandOutline& program, const std::vector<std::string>& words)
      : program_(program), command_(&program) {
    for (const std::string& word : words) read(word);
  }

  void read(const std::string& word) {
    if (std::exchange(awaiting_, nullptr) != nullptr) return;
    if (word.starts_with('-')) {
      for (const Option* option : options()) {
        if (is_named(*option, word) && !option->type.empty()) awaiting_ = option;
      }
      return;
    }
    const auto named = std::ranges::find(command_->commands, word, &CommandOutline::name);
    if (given_.empty() && named != command_->commands.end()) {
      command_ = &*named;
    } else {
      given_.push_back(word);
    }
  }

  [[nodiscard]] Choices choices(std::string_view begun) const {
    if (awaiting_ != nullptr) return values_of(*awaiting_);
    Choices choices;
    if (begun.starts_with('-')) {
      for (const Option* option : options()) {
        for (const std::string& name : option->names) choices.words.emplace(name, option->help);
      }
      return choices;
    }
    const std::vector<Option>& positionals = command_->positionals;
    if (given_.size() < positionals.size()) {
      choices = values_of(positionals[given_.size()]);
    } else if (!positionals.empty() && positionals.back().repeats) {
      choices = values_of(positionals.back());
    }
    if (!given_.empty()) return choices;
    for (const CommandOutline& command : command_->commands)
      choices.words.emplace(command.name, command.help);
    return choices;
  }

 private:
  [[nodiscard]] std::vector<const Option*> options() const {
    std::vector<const Option*> options;
    if (command_->falls_through) {
      for (const Option& option : program_.options) options.push_back(&option);
    }
    for (const Option& option : command_->options) options.push_back(&option);
    return options;
  }

  /// A library that `--plugin` names is not among them: pressing Tab must not run its code.
  static Choices classes_of(std::string_view kind) {
    Choices choices;
    const ClassFactory factory = ClassFactory::standard();
    for (const ClassInfo* info : factory.classes(kind)) {
      choices.words.emplace(info->name, info->help);
      for (const std::string& alias : info->aliases) choices.words.emplace(alias, info->help);
    }
    return choices;
  }

  static Choices among(const std::vector<std::string>& words, bool files = false) {
    Choices choices{.files = files};
    for (const std::string& word : words) choices.words.emplace(word, "");
    return choices;
  }

  [[nodiscard]] Choices values_of(const Option& option) const {
    if (is_named(option, "KIND")) return among(listed_kinds(ClassFactory::standard()));
    if (is_named(option, "--kind")) return among(plugin_kinds());
    if (is_named(option, "NAME")) return given_.empty() ? Choices() : classes_of(given_.back());
    if (is_named(option, "--dataset")) return classes_of("dataset");
    if (is_named(option, "TASK")) return among(task_ids(), true);
    if (is_named(option, "--task_id")) return among(task_ids());
    const bool positional = !option.names.front().starts_with('-');
    return {.files = positional || option.type == "FILE" || option.type == "LIB.so" ||
                     option.names.back().ends_with("_path")};
  }

  const CommandOutline& program_;
  const CommandOutline* command_;
  /// The option whose value comes next.
  const Option* awaiting_ = nullptr;
  /// The command's positionals so far.
  std::vector<std::string> given_;
};

}  // namespace

void completion_command(const CommandOutline& program, std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  std::string begun = std::move(words.back());
  words.pop_back();
  std::string lead;
  if (const std::size_t equals = begun.find('='); begun.starts_with("--") && equals != std::string::npos) {
    words.push_back(begun.substr(0, equals));
    lead = words.back() + "=";
    begun.erase(0, lead.size());
  }
  const Choices choices = Line(program, words).choices(begun);
  fmt::print("{}\n", choices.files ? "files" : "words");
  for (const auto& [word, help] : choices.words) {
    if (word.starts_with(begun) && word.find_first_of("\t\n") == std::string::npos)
      fmt::print("{}{}\t{}\n", lead, word, help.substr(0, help.find('\n')));
  }
}

}  // namespace vega::app
