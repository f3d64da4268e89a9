#include "collector/cli/options.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "collector/analysis/name_search.h"
#include "collector/cli/help.h"

namespace prof::cli {
namespace {

constexpr const char* kFullNamesHelp = "Show whole names, with all their template arguments";

Error usage_error(const CLI::App& app, std::string_view message) {
  return Error{fmt::format("{} (see prof {} --help)", message, app.get_name())};
}

bool is_option_word(const std::string& word) { return word.size() > 1 && word.front() == '-'; }

Error unknown_option(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::Option* option : options_of(app)) names.push_back(option->get_name());
  const std::string text = fmt::format("unknown option '{}'", word);
  // Any short option is near every other.
  const std::string advice =
      word.starts_with("--") ? analysis::did_you_mean(names, word.substr(0, word.find('='))) : "";
  return advice.empty() ? usage_error(app, text) : Error(text + advice);
}

// A word that no option took is an error, unless it starts a program's command line.
void refuse_extras(const CLI::App& app) {
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    if (is_option_word(word)) throw unknown_option(app, word);
    if (app.get_prefix_command()) return;
    throw usage_error(app, fmt::format("unexpected argument '{}'", word));
  }
}

int64_t before_end(const std::string& text) {
  const int64_t ns = parse_duration(text).count();
  if (ns == 0) throw Error("a time before the end must be more than 0");
  return -ns;
}

void add_frame_options(CLI::App& app, analysis::Selection& selection) {
  const auto add_owner = [&](const char* name, std::vector<std::string>& patterns, const char* help) {
    const auto store = [&selection, &patterns](const std::string& text) {
      if (text.empty()) throw Error("the value is empty");
      patterns.push_back(text);
      selection.own_code = true;
    };
    add_parsed(app, name, "PART", store, help)->take_all();
  };
  app.add_flag("--own-code", selection.own_code,
               "Charge the time in standard and system libraries to your own nearest line");
  add_owner("--own", selection.own_patterns,
            "For --own-code, code is yours if its path holds this or its name starts with it");
  add_owner("--library", selection.library_patterns,
            "Likewise, code that is not yours, such as third_party/");
  app.add_flag("--hide-inlined", selection.hide_inlined,
               "Count an inlined function as the one that holds it");
  app.add_flag("--merge-templates", selection.merge_templates,
               "Count all instances of a template as one function");
  app.add_flag("--full-names", selection.full_names, kFullNamesHelp);
}

}  // namespace

void parse_arguments(CLI::App& app, const Arguments& arguments) {
  for (CLI::Option* flag : app.get_options()) {
    if (flag->get_expected_min() > 0 || flag == app.get_help_ptr()) continue;
    flag->check([flag](auto&) { return flag->results().back() == "true" ? "" : "takes no value"; });
  }
  try {
    app.parse(Arguments(arguments.rbegin(), arguments.rend()));  // CLI11 takes them from the back
  } catch (const CLI::CallForHelp&) {
    throw;
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();  // "--output: 1 required FILE missing"
    throw usage_error(app, fmt::format("{}: needs a value", message.substr(0, message.find(':'))));
  } catch (const CLI::RequiredError& error) {
    refuse_extras(app);  // the required option may be there, but misspelled
    throw usage_error(app, error.what());
  } catch (const CLI::ParseError& error) {
    throw usage_error(app, error.what());
  }
  refuse_extras(app);
}

Arguments parse_before_program(CLI::App& app, const Arguments& arguments) {
  // CLI11 is not shown "--", which it would take as the value of an option that lacks one.
  auto rest = std::ranges::find(arguments, "--");
  app.prefix_command();
  parse_arguments(app, {arguments.begin(), rest});
  Arguments program = app.remaining();
  // CLI11 fills an empty "--output=" with the next word, so the profile would replace the program.
  for (const std::string& word : std::span(arguments.begin(), rest - std::ssize(program))) {
    const CLI::Option* option =
        word.ends_with('=') ? app.get_option_no_throw(word.substr(0, word.size() - 1)) : nullptr;
    if (option != nullptr && option->get_expected_min() > 0)
      throw usage_error(app, option->get_name() + ": needs a value");
  }
  if (program.empty() && rest != arguments.end()) ++rest;
  program.insert(program.end(), rest, arguments.end());
  return program;
}

CLI::Option* add_parsed(CLI::App& app, const std::string& names, const std::string& value_name,
                        const std::function<void(const std::string&)>& store, const std::string& help) {
  const CLI::callback_t store_all = [names, store](const CLI::results_t& values) {
    try {
      std::ranges::for_each(values, store);
    } catch (const Error& error) {
      throw CLI::ValidationError(names.substr(names.rfind(',') + 1), error.what());
    }
    return true;
  };
  return app.add_option(names, store_all, help)->type_name(value_name);
}

void add_repeated(CLI::App& app, const std::string& names, const std::string& value_name,
                  std::vector<std::string>& values, const std::string& help) {
  add_parsed(
      app, names, value_name, [&values](auto& text) { values.push_back(text); }, help)
      ->take_all();
}

void add_choice(CLI::App& app, const std::string& names, const std::vector<std::string>& choices,
                std::string& value, const std::string& help) {
  const auto store = [choices, &value](const std::string& text) {
    if (std::ranges::find(choices, text) == choices.end()) {
      throw Error(fmt::format("'{}' is not one of {}", text, fmt::join(choices, ", ")));
    }
    value = text;
  };
  add_parsed(app, names, fmt::to_string(fmt::join(choices, "|")), store, help);
}

CLI::Option* add_output(CLI::App& app, const std::string& names, const std::string& value_name,
                        std::string& path, const std::string& help) {
  // "-" is standard output, and "-old.prof" a file. scripts/profile has the same rule.
  const auto store = [&path](const std::string& text) {
    const bool has_dot_or_slash = text.find_first_of("./") < text.find('=');
    if (is_option_word(text) && !has_dot_or_slash) {
      throw Error(fmt::format(
          "needs a file name, and '{0}' is an option; for a file of that name, write ./{0}", text));
    }
    path = text;
  };
  return add_parsed(app, names, value_name, store, help);
}

void add_selection(CLI::App& app, analysis::Selection& selection, bool of_gate) {
  const auto time_into = [](std::optional<int64_t>& ns) {
    return [&ns](const std::string& text) {
      ns = text.starts_with('-') ? before_end(text.substr(1)) : parse_duration(text).count();
    };
  };
  std::string metrics = of_gate ? "cpu|elapsed|wall" : "cpu|wall";
  for (const Metric& each : heap_metrics()) metrics += "|" + each.name;
  CLI::Option* metric =
      add_value(app, "--metric", metrics, selection.metric,
                of_gate ? "CPU time (the default), the time that the user waits, the sum of all threads' "
                          "running and waiting, or a measure of the heap"
                        : "CPU time (the default), that and waiting time, or a measure of the heap");
  add_repeated(app, "--process", "PID|NAME", selection.processes,
               "Only these processes, by pid, program, title or argument");
  add_repeated(app, "--thread", "TID|NAME", selection.threads, "Only these threads");
  add_repeated(app, "--function", "NAME", selection.functions, "Only stacks that hold such a function");
  add_repeated(app, "--label", "KEY[=VALUE]", selection.labels, "Only samples with this label");
  CLI::Option* from =
      add_parsed(app, "--from", "TIME", time_into(selection.from_ns),
                 "Only after this time since the start, such as 1.5s, or before the end, such as -30s");
  CLI::Option* to = add_parsed(app, "--to", "TIME", time_into(selection.to_ns), "Only up to this time");
  const auto store_last = [&selection](const std::string& text) { selection.from_ns = before_end(text); };
  add_parsed(app, "--last", "TIME", store_last, "Only this much at the end")->excludes(from);
  if (!of_gate) {
    const auto store_at = [&selection, store_to = time_into(selection.to_ns)](const std::string& text) {
      store_to(text);
      selection.metric = "live";
    };
    add_parsed(app, "--at", "TIME", store_at, "The live heap at this time")->excludes(metric)->excludes(to);
  }
  app.add_flag("--hide-idle", selection.hide_idle,
               "Leave out threads that only waited for work; a wait for a lock or I/O is not idle");
  app.add_flag("--interpreter-frames", selection.interpreter_frames,
               "Show the frames of Python's or Ruby's interpreter, which otherwise count as the script's");
  if (!of_gate) add_frame_options(app, selection);
}

void add_symbol_options(CLI::App& app, symbols::SymbolOptions& options) {
  add_repeated(app, "--debug-dir", "DIR", options.debug_directories,
               "Also look in and below this folder for debug files and unstripped binaries; may be repeated");
  app.add_flag("--debuginfod", options.debuginfod, "Fetch debug files from the servers in DEBUGINFOD_URLS");
}

void add_ci_outputs(CLI::App& app, gate::CiOutputOptions& outputs, bool of_comparison) {
  std::vector<std::string> formats = {"text", "markdown", "json", "junit"};
  if (of_comparison) formats.emplace_back("html");
  add_choice(app, "--format", formats, outputs.format,
             "The form of the main output (default: text, or by -o's extension)");
  add_output(app, "-o,--output", "FILE", outputs.path, "Write the main output here instead of to stdout");
  add_output(app, "--json", "FILE", outputs.extra_paths["json"], "Also write JSON; - for stdout");
  add_output(app, "--markdown", "FILE", outputs.extra_paths["markdown"], "Also write Markdown");
  add_output(app, "--junit", "FILE", outputs.extra_paths["junit"], "Also write JUnit XML");
  if (of_comparison) {
    add_output(app, "--html", "FILE", outputs.extra_paths["html"], "Also write a differential flame graph");
    add_value(app, "--top", "N", outputs.rows, "Rows in each table (default: 15)");
    app.add_flag("--full-names", outputs.full_names, kFullNamesHelp);
  }
  app.add_flag("--github", outputs.github,
               "Write annotations and a step summary (default under GitHub Actions)");
  app.add_flag("--no-github", outputs.no_github, "Write neither");
}

}  // namespace prof::cli
