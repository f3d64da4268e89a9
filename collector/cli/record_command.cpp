#include "collector/base/error.h"
#include "collector/base/shortage.h"
#include "collector/base/terminal.h"
#include "collector/cli/commands.h"
#include "collector/launch/child_program.h"
#include "collector/launch/program_environment.h"
#include "collector/launch/record.h"
#include "collector/profile/reader.h"
#include "collector/views/summary.h"

namespace prof {
namespace {

constexpr int kTimedOutExitCode = 124;  // as timeout(1)

class RecordCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.output("-o,--output", "FILE", settings_.output,
                   "Where to write the profile (default: PROGRAM.PID.prof)");
    options.add(
        {.names = "-F,--frequency",
         .value_name = "HZ",
         .help = "Samples for each second of CPU time, from 1 to 10000 (default: 997)",
         .store = [this](const std::string& text) { settings_.frequency_hz = parse_frequency(text); }});
    options.choice("--clock", {"auto", "timer"}, clock_,
                   "auto (the default) uses perf events where allowed; timer is held to the kernel's tick");
    options.flag("--wall", settings_.wall, "Also record where threads wait");
    options.flag("-q,--quiet", quiet_, "Print no summary");
    options.option("--delay", "TIME", settings_.delay,
                   "Begin to record after this long, such as 2s or 500ms");
    add_time_limit(options, "--duration", settings_.duration,
                   "Record for this long, and let the program go on");
    add_time_limit(options, "--timeout", timeout_,
                   "After this long, print every thread's stack and end the program");
    options.flag("--restore-preload", settings_.restore_preload,
                 "Also profile descendants that are started with a cleared environment");
    options.option("--debug-dir", "DIR", settings_.symbols.debug_directories,
                   "Also look here for debug files; may be repeated");
    options.flag("--debuginfod", settings_.symbols.debuginfod,
                 "Fetch debug files from the servers in DEBUGINFOD_URLS");
    options.flag("--check-unwind", settings_.check_unwinding,
                 "Compare each stack with those of two other unwinders (slow)");
    options.command_line(command_, "The program to run, and its arguments");
    options.footer(
        "The exit status is the program's, or 124 after --timeout, 126 or 127 if it cannot be run, and 2 for "
        "other errors.");
  }

  int run() override {
    if (command_.empty()) throw Error("no command to record; try prof record -- COMMAND");
    settings_.task_clock = clock_ == "auto";
    warn_of_variables_under_record();
    try {
      const RecordOutcome outcome = record_program(command_, settings_, timeout_);
      if (!outcome.stderr_stalled) summarize(outcome);
      return outcome.timed_out ? kTimedOutExitCode : pass_on_status(outcome.status);
    } catch (const LaunchError& error) {
      print_notice(error.what());
      return error.exit_code();
    }
  }

 private:
  static void add_time_limit(Options& options, const char* name,
                             std::optional<std::chrono::nanoseconds>& limit, const char* help) {
    options.add(
        {.names = name, .value_name = "TIME", .help = help, .store = [&limit](const std::string& text) {
           limit = parse_positive_duration(text);
         }});
  }

  // The program may have removed the file, or memory may run out. Neither changes its exit status.
  void summarize(const RecordOutcome& outcome) const {
    try {
      if (outcome.readable && !quiet_) print_summary(read_profile(outcome.output), outcome.output);
      for (const std::string& line : outcome.unwind_check) print_notice(line);
    } catch (const std::exception& error) {
      print_notice(cause_of(error));
    }
  }

  RecordSettings settings_;
  std::string clock_ = "auto";
  std::optional<std::chrono::nanoseconds> timeout_;
  bool quiet_ = false;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> make_record_command() { return std::make_unique<RecordCommand>(); }

}  // namespace prof
