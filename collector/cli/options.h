// Parsing, and the options that CLI11's own conversions do not suit: those read 010 as octal and "" as 0, and
// split "[a,b]" into a list. A variable keeps its value unless the user gives one, so help states the
// default.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <chrono>
#include <cmath>
#include <optional>

#include "collector/base/error.h"
#include "collector/base/units.h"
#include "collector/gate/reports/ci_outputs.h"
#include "collector/symbols/names.h"

namespace prof::cli {

using Arguments = std::vector<std::string>;

// Stores the arguments in the variables of the options. Throws Error for a bad one, and CLI::CallForHelp.
void parse_arguments(CLI::App& app, const Arguments& arguments);

// The same for options that are followed by a program to run. Returns the words after "--", or those from
// the first that is not an option, unchanged.
Arguments parse_before_program(CLI::App& app, const Arguments& arguments);

// Calls `store` with the option's last value or, after ->take_all(), with each. `store` throws Error for a
// bad value.
CLI::Option* add_parsed(CLI::App& app, const std::string& names, const std::string& value_name,
                        const std::function<void(const std::string&)>& store, const std::string& help);

template <class Number>
void parse_value(const std::string& text, Number& value) {
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec == std::errc::result_out_of_range) throw Error(fmt::format("{} is out of range", text));
  if (result.ec == std::errc() && result.ptr == end && std::isfinite(value)) return;
  throw Error(fmt::format("'{}' is not a {}number{}", text, std::is_integral_v<Number> ? "whole " : "",
                          std::is_unsigned_v<Number> ? " of 0 or more" : ""));
}
inline void parse_value(const std::string& text, std::string& value) { value = text; }
inline void parse_value(const std::string& text, std::chrono::nanoseconds& value) {
  value = parse_duration(text);
}
template <class Value>
void parse_value(const std::string& text, std::optional<Value>& value) {
  parse_value(text, value.emplace());
}

// A number, a duration or a string, or an optional one.
template <class Value>
CLI::Option* add_value(CLI::App& app, const std::string& names, const std::string& value_name, Value& value,
                       const std::string& help) {
  const auto store = [&value](const std::string& text) { parse_value(text, value); };
  return add_parsed(app, names, value_name, store, help);
}

// An option that may be repeated, with one value each time.
void add_repeated(CLI::App& app, const std::string& names, const std::string& value_name,
                  std::vector<std::string>& values, const std::string& help);

void add_choice(CLI::App& app, const std::string& names, const std::vector<std::string>& choices,
                std::string& value, const std::string& help);

// The name of a file to write. Refuses a word that looks like an option, since the name was then left out.
CLI::Option* add_output(CLI::App& app, const std::string& names, const std::string& value_name,
                        std::string& path, const std::string& help);

// --metric, the filters and --interpreter-frames. The gate's commands have one more metric.
void add_selection(CLI::App& app, analysis::Selection& selection, bool of_gate = false);

// --debug-dir and --debuginfod.
void add_symbol_options(CLI::App& app, symbols::SymbolOptions& options);

// The outputs of diff, compare and check. `of_comparison` adds --html and --top.
void add_ci_outputs(CLI::App& app, gate::CiOutputOptions& outputs, bool of_comparison);

}  // namespace prof::cli
