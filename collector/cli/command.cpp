#include "collector/cli/command.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "collector/base/error.h"
#include "collector/base/units.h"

namespace prof {
namespace {

template <class Number>
void parse_option_number(const std::string& text, Number& value, const char* expected) {
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec == std::errc::result_out_of_range) throw Error(fmt::format("{} is out of range", text));
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) {
    throw Error(fmt::format("'{}' is not {}", text, expected));
  }
}

std::string joined_words(const std::vector<std::string>& words, const char* separator) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : separator).append(word);
  return text;
}

}  // namespace

void parse_value(const std::string& text, std::string& value) { value = text; }
void parse_value(const std::string& text, int32_t& value) {
  parse_option_number(text, value, "a whole number");
}
void parse_value(const std::string& text, int64_t& value) {
  parse_option_number(text, value, "a whole number");
}
void parse_value(const std::string& text, uint32_t& value) {
  parse_option_number(text, value, "a whole number of 0 or more");
}
void parse_value(const std::string& text, uint64_t& value) {
  parse_option_number(text, value, "a whole number of 0 or more");
}
void parse_value(const std::string& text, double& value) { parse_option_number(text, value, "a number"); }
void parse_value(const std::string& text, std::chrono::nanoseconds& value) { value = parse_duration(text); }

Parameter& Options::add(Parameter parameter) { return parameters_.emplace_back(std::move(parameter)); }

// "-" is standard output, and "-old.prof" a file. scripts/profile has the same rule.
const std::string& Options::checked_output_name(const std::string& text) {
  const bool has_dot_or_slash = text.find_first_of("./") < text.find('=');
  if (text.size() < 2 || text.front() != '-' || has_dot_or_slash) return text;
  throw Error(
      fmt::format("needs a file name, and '{0}' is an option; for a file of that name, write ./{0}", text));
}

Parameter& Options::flag(std::string names, bool& value, std::string help) {
  return add({Parameter::Kind::flag, std::move(names), "", std::move(help),
              [&value](const std::string&) { value = true; }});
}

Parameter& Options::choice(std::string names, const std::vector<std::string>& words, std::string& value,
                           std::string help) {
  const auto store = [words, &value](const std::string& text) {
    if (std::ranges::find(words, text) == words.end()) {
      throw Error(fmt::format("'{}' is not one of {}", text, joined_words(words, ", ")));
    }
    value = text;
  };
  return add({Parameter::Kind::option, std::move(names), joined_words(words, "|"), std::move(help), store});
}

void Options::command_line(std::vector<std::string>& words, std::string help) {
  add({Parameter::Kind::command_line, "COMMAND", "", std::move(help), storing(words), true});
}

void Options::selection(Selection& selection) {
  const auto time_option = [this](const char* name, std::optional<int64_t>& ns, const char* help) {
    add({Parameter::Kind::option, name, "TIME", help,
         [&ns](const std::string& text) { ns = parse_duration(text).count(); }});
  };
  option("--metric", "cpu|wall", selection.metric, "CPU time (the default), or that and waiting time");
  option("--process", "PID|NAME", selection.processes, "Only these processes");
  option("--thread", "TID|NAME", selection.threads, "Only these threads");
  option("--function", "NAME", selection.functions, "Only stacks that hold such a function");
  option("--label", "KEY[=VALUE]", selection.labels, "Only samples with this label");
  time_option("--from", selection.from_ns, "Only after this time since the start, such as 1.5s");
  time_option("--to", selection.to_ns, "Only up to this time");
  flag("--hide-idle", selection.hide_idle, "Leave out threads that were blocked over 99% of the time");
}

}  // namespace prof
