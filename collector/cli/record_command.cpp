#include "collector/base/shortage.h"
#include "collector/cli/commands.h"
#include "collector/cli/export_job.h"
#include "collector/cli/recording_summary.h"
#include "collector/launch/child_program.h"
#include "collector/launch/program_environment.h"
#include "collector/launch/record.h"
#include "collector/remote/push_target.h"
#include "collector/remote/remote.h"

namespace prof::cli {
namespace {

constexpr int kTimedOutExitCode = 124;  // as timeout(1)

// The program may have removed the file, memory may run out, and stderr may be closed. None of these changes
// the exit status.
void summarize(const launch::RecordOutcome& outcome, bool quiet) {
  try {
    if (!quiet) write_fully(STDERR_FILENO, summary_of(outcome.kept, Terminal::of(STDERR_FILENO)));
    for (const std::string& line : outcome.unwind_check) print_notice(line);
  } catch (const std::exception& error) {
    print_notice(cause_of(error));
  }
}

// Likewise.
void export_recording(const launch::RecordOutcome& outcome, bool quiet) {
  try {
    export_beside(outcome.kept.file, outcome.export_path, quiet || outcome.stderr_stalled);
  } catch (const std::exception& error) {
    if (!outcome.stderr_stalled) print_notice(cause_of(error));
  }
}

void add_remote_options(CLI::App& app, launch::RemoteSettings& settings) {
  const auto add_text = [&app](const char* name, const char* value_name, std::string& value,
                               const char* help) {
    const auto store = [&value](const std::string& text) {
      if (text.empty()) throw Error("the value is empty");
      value = text;
    };
    return add_parsed(app, name, value_name, store, help);
  };
  add_text("--listen", "HOST:PORT", settings.listen,
           "Serve /debug/pprof/profile there; a port alone means loopback");
  CLI::Option* push = add_text("--push", "URL", settings.push, "Send profiles to this Pyroscope server");
  add_text("--push-service", "NAME", settings.service, "The service's name there (default: the program's)")
      ->needs(push);
  const auto store_label = [&settings](const std::string& text) { settings.labels.push_back(text); };
  add_parsed(app, "--push-label", "KEY=VALUE", store_label, "A label for it; may be repeated")
      ->take_all()
      ->needs(push);
  add_text("--push-headers-file", "FILE", settings.headers_file,
           "Headers to push with, a 'Name: value' on each line")
      ->needs(push);
  add_text("--push-ca-file", "FILE", settings.ca_file,
           "Certificates that vouch for the server (default: the system's)")
      ->needs(push);
}

}  // namespace

int record_command(CLI::App& app, const Arguments& arguments) {
  launch::LaunchSettings settings;
  std::string clock = "auto";
  std::optional<int> trial_socket;
  const auto store_frequency = [&](const std::string& text) {
    settings.frequency_hz = launch::parse_frequency(text);
  };
  const auto limit_into = [](std::optional<std::chrono::nanoseconds>& limit) {
    return [&limit](const std::string& text) { limit = launch::parse_positive_duration(text); };
  };
  add_output(app, "-o,--output", "FILE", settings.output,
             "Where to write the profile, or a folder for it (default: PROGRAM.PID.prof)");
  add_parsed(
      app, "--rotate", "TIME",
      [&](const std::string& text) { settings.folder.rotation = launch::parse_rotation(text); },
      "Begin a new file in the folder this often");
  add_parsed(
      app, "--keep", "N",
      [&](const std::string& text) { settings.folder.keep = launch::parse_kept_files(text); },
      "Leave only this many of the program's finished files in the folder");
  app.add_flag("--idle", settings.idle, "Sample only on request, as by prof capture and prof top");
  add_parsed(app, "-F,--frequency", "HZ", store_frequency,
             "Samples for each second of CPU time, from 1 to 10000 (default: 997)");
  add_choice(app, "--clock", {"auto", "timer"}, clock,
             "auto (the default) uses perf events where allowed; timer is held to the kernel's tick");
  app.add_flag("--wall", settings.wall, "Also record where threads wait");
  app.add_flag("--heap", settings.heap, "Also record where memory is allocated, held and leaked");
  add_parsed(
      app, "--heap-interval", "SIZE",
      [&](const std::string& text) {
        settings.chosen_heap_interval = launch::parse_heap_interval(text);
        settings.heap = true;
      },
      "The mean bytes between heap samples (default: 512KiB); 1 takes every allocation");
  app.add_flag("-q,--quiet", settings.quiet, "Print no summary");
  add_value(app, "--delay", "TIME", settings.delay, "Begin to record after this long, such as 2s or 500ms");
  add_parsed(app, "--duration", "TIME", limit_into(settings.duration),
             "Record for this long, and let the program go on");
  add_parsed(app, "--timeout", "TIME", limit_into(settings.timeout),
             "After this long, print every thread's stack and end the program");
  app.add_flag("--restore-preload", settings.restore_preload,
               "Also profile descendants that are started with a cleared environment");
  app.add_flag("--jit", settings.jit,
               "Name the code of node, the JVM and .NET, by turning on their perf maps");
  app.add_flag("--no-interpreters", settings.no_interpreters,
               "Do not read the frames of Python and Ruby scripts");
  add_symbol_options(app, settings.symbols);
  app.add_flag("--check-unwind", settings.check_unwinding,
               "Compare each stack with those of two other unwinders (slow)");
  add_remote_options(app, settings.remote);
  add_value(app, "--trial", "FD", trial_socket, "For prof compare")->group("");
  app.footer(
      "With -o app.html, or another extension of prof export, the profile is app.prof and is then exported.\n"
      "The exit status is the program's, or 124 after --timeout, 126 or 127 if it cannot be run, and 2 for "
      "other errors.");
  const Arguments program = parse_before_program(app, arguments);
  if (program.empty()) throw Error("no command to record; try prof record -- COMMAND");
  if (remote::has_credentials(settings.remote.push)) {
    throw Error(fmt::format("--push: any user can read a command line, so give USER:PASSWORD in {}",
                            launch::kPushAuthVariable));
  }
  settings.task_clock = clock == "auto";

  launch::warn_of_variables_under_record();
  for (const std::string& folder : settings.symbols.debug_directories)
    launch::warn_of_debug_directory("--debug-dir", folder);
  try {
    const launch::RecordOutcome outcome =
        launch::record_program(program, settings, trial_socket, remote::open_remote);
    if (!outcome.stderr_stalled) summarize(outcome, settings.quiet);
    if (!outcome.export_path.empty()) export_recording(outcome, settings.quiet);
    return outcome.timed_out ? kTimedOutExitCode : launch::pass_on_status(outcome.status);
  } catch (const launch::LaunchError& error) {
    print_notice(error.what());
    return error.exit_code();
  }
}

}  // namespace prof::cli
