#pragma once

// `vega --complete WORD...`, which the scripts in packaging/completion ask at each press of Tab.

#include <string>
#include <vector>

namespace vega::app {

/// A command as its CLI11 declaration has it.
struct CommandOutline {
  struct Option {
    /// With their dashes. A positional has one, without.
    std::vector<std::string> names;
    std::string help;
    /// As `--help` shows it, such as `FILE` or `INT`. Empty for a flag.
    std::string type;
    bool repeats = false;
  };

  std::string name;
  std::string help;
  /// Whether it also takes the options of `vega` itself.
  bool falls_through = false;
  std::vector<Option> options;
  std::vector<Option> positionals;
  std::vector<CommandOutline> commands;
};

/// Of a `CLI::App`. As a template, it spares this file's users that library's headers.
template <class App>
CommandOutline outline_of(const App& app) {
  CommandOutline outline{app.get_name(), app.get_description(), app.get_fallthrough()};
  for (const auto* declared : app.get_options()) {
    if (declared->get_group().empty()) continue;
    CommandOutline::Option option{.help = declared->get_description(),
                                  .repeats = declared->get_items_expected_max() > 1};
    if (declared->get_items_expected_max() > 0) option.type = declared->get_type_name();
    for (const std::string& name : declared->get_snames()) option.names.push_back("-" + name);
    for (const std::string& name : declared->get_lnames()) option.names.push_back("--" + name);
    const bool positional = option.names.empty();
    if (positional) option.names = {declared->get_name()};
    (positional ? outline.positionals : outline.options).push_back(std::move(option));
  }
  for (const App* command : app.get_subcommands({})) {
    if (!command->get_group().empty()) outline.commands.push_back(outline_of(*command));
  }
  return outline;
}

/// `words` follow `vega`, and the last is the one being typed. Prints `files` if a path may stand there and
/// else `words`; then a line for each word that may, with a tab before its description.
void completion_command(const CommandOutline& program, std::vector<std::string> words);

}  // namespace vega::app
