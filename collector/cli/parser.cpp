// The only file that includes CLI11, which is slow to compile.
#include "collector/cli/parser.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "collector/base/error.h"

namespace prof {
namespace {

using Kind = Parameter::Kind;

void declare_to_cli11(CLI::App& app, const Parameter& parameter) {
  const auto store = [&parameter](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) {
        if (parameter.kind == Kind::flag && value != "true") throw Error("takes no value");
        parameter.store(value);
      }
    } catch (const Error& error) {
      throw Error(
          fmt::format("{}: {}", parameter.names.substr(parameter.names.rfind(',') + 1), error.what()));
    }
    return true;
  };
  CLI::Option* option = app.add_option(parameter.names, CLI::callback_t(store));
  option->required(parameter.is_required);
  option->multi_option_policy(parameter.repeats ? CLI::MultiOptionPolicy::TakeAll
                                                : CLI::MultiOptionPolicy::TakeLast);
  if (parameter.kind == Kind::flag) option->expected(0);
  if (parameter.takes_list || (parameter.kind == Kind::positional && parameter.repeats))
    option->expected(1, -1)->allow_extra_args();
}

bool is_option_word(const std::string& word) { return word.size() > 1 && word.front() == '-'; }

// Whether the word is, or ends with, an option whose value is the next word: "--output", "-o", "-qo".
bool awaits_value(const CLI::App& app, const std::string& word) {
  const auto takes_value = [&](const std::string& name) {
    const CLI::Option* option = app.get_option_no_throw(name);
    return option != nullptr && option->get_expected_min() > 0;
  };
  if (word.starts_with("--")) return takes_value(word);
  for (size_t i = 1; i < word.size(); ++i) {
    if (takes_value({'-', word[i]})) return i + 1 == word.size();
  }
  return false;
}

// CLI11 would interpret some of a command's words, so they are taken out before it sees them.
std::vector<std::string> take_command_line(const CLI::App& app, std::vector<std::string>& arguments) {
  auto word = arguments.begin();
  while (word != arguments.end() && *word != "--" && is_option_word(*word)) {
    const bool has_value = awaits_value(app, *word) && word + 1 != arguments.end() && word[1] != "--";
    word += has_value ? 2 : 1;
  }
  std::vector<std::string> command(word != arguments.end() && *word == "--" ? word + 1 : word,
                                   arguments.end());
  arguments.erase(word, arguments.end());
  return command;
}

void refuse_extras(const CLI::App& app) {
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    throw Error(
        fmt::format("{} '{}'", is_option_word(word) ? "unknown option" : "unexpected argument", word));
  }
}

}  // namespace

bool parse_arguments(const Options& options, std::vector<std::string> arguments) {
  CLI::App app;
  app.allow_extras();
  const Parameter* command_line = nullptr;
  for (const Parameter& parameter : options.parameters()) {
    if (parameter.kind == Kind::command_line) {
      command_line = &parameter;
    } else {
      declare_to_cli11(app, parameter);
    }
  }
  if (command_line != nullptr) {
    for (const std::string& word : take_command_line(app, arguments)) command_line->store(word);
  }
  try {
    std::reverse(arguments.begin(), arguments.end());  // as CLI11 wants them
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();  // "--output: 1 required missing"
    throw Error(fmt::format("{}: needs a value", message.substr(0, message.find(':'))));
  } catch (const CLI::ParseError& error) {
    refuse_extras(app);
    throw Error(error.what());
  }
  refuse_extras(app);
  return true;
}

}  // namespace prof
