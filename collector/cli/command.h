#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/analysis/selection.h"

namespace prof {

// One option, flag or positional argument of a command.
struct Parameter {
  enum class Kind : uint8_t { flag, option, positional, command_line };

  Kind kind = Kind::option;
  std::string names;       // "-o,--output", or "FILE" for a positional
  std::string value_name;  // "HZ"
  std::string help;
  std::function<void(const std::string&)> store;  // called for each value; throws Error for a bad one
  bool repeats = false;
  bool is_required = false;
  bool is_hidden = false;
  bool takes_list = false;  // an option that takes every word up to the next option

  Parameter& required(bool value = true) {
    is_required = value;
    return *this;
  }
  Parameter& hidden() {
    is_hidden = true;
    return *this;
  }
};

// Each reads one value, and throws Error if it is malformed.
void parse_value(const std::string& text, std::string& value);
void parse_value(const std::string& text, int32_t& value);
void parse_value(const std::string& text, uint32_t& value);
void parse_value(const std::string& text, int64_t& value);
void parse_value(const std::string& text, uint64_t& value);
void parse_value(const std::string& text, double& value);
void parse_value(const std::string& text, std::chrono::nanoseconds& value);
template <class Value>
void parse_value(const std::string& text, std::optional<Value>& value) {
  parse_value(text, value.emplace());
}
template <class Value>
void parse_value(const std::string& text, std::vector<Value>& values) {
  parse_value(text, values.emplace_back());
}

// What a command accepts. A variable keeps its value unless the user gives one, so state defaults in the
// help text. A vector takes repeats. A returned reference lasts until the next declaration.
class Options {
 public:
  Parameter& flag(std::string names, bool& value, std::string help);

  template <class Value>
  Parameter& option(std::string names, std::string value_name, Value& value, std::string help) {
    return add({Parameter::Kind::option, std::move(names), std::move(value_name), std::move(help),
                storing(value), kRepeats<Value>});
  }

  // The name of a file to write. A word that is plainly an option is refused: the name was left out.
  template <class Value>
  Parameter& output(std::string names, std::string value_name, Value& value, std::string help) {
    return add({Parameter::Kind::option, std::move(names), std::move(value_name), std::move(help),
                [&value](const std::string& text) { value = checked_output_name(text); }});
  }

  // One of a few words.
  Parameter& choice(std::string names, const std::vector<std::string>& words, std::string& value,
                    std::string help);

  // Required, unless followed by .required(false).
  template <class Value>
  Parameter& positional(std::string name, Value& value, std::string help) {
    return add({Parameter::Kind::positional, std::move(name), "", std::move(help), storing(value),
                kRepeats<Value>, true});
  }

  // Everything after "--", or from the first word that is not an option, untouched. May be empty.
  void command_line(std::vector<std::string>& words, std::string help);

  // --metric, --process, --thread, --function, --label, --from, --to and --hide-idle.
  void selection(Selection& selection);

  // Shown at the end of --help.
  void footer(std::string text) { footer_ = std::move(text); }

  Parameter& add(Parameter parameter);
  const std::vector<Parameter>& parameters() const { return parameters_; }
  const std::string& footer() const { return footer_; }

 private:
  template <class Value>
  static constexpr bool kRepeats = requires(Value values) {
    values.emplace_back();
  };

  static const std::string& checked_output_name(const std::string& text);

  template <class Value>
  static auto storing(Value& value) {
    return [&value](const std::string& text) { parse_value(text, value); };
  }

  std::vector<Parameter> parameters_;
  std::string footer_;
};

class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;

  // Returns the exit code. An exception becomes the line "prof: ..." and error_exit_code().
  virtual int run() = 0;

  // For bad options too.
  virtual int error_exit_code() const { return 2; }
};

}  // namespace prof
