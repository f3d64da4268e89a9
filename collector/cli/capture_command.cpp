#include <filesystem>

#include "collector/base/clock.h"
#include "collector/base/proc.h"
#include "collector/cli/commands.h"
#include "collector/cli/export_job.h"
#include "collector/cli/live_recording.h"
#include "collector/launch/settings.h"
#include "collector/profile/file_names.h"
#include "collector/profile/reader.h"
#include "collector/recording/output/destination.h"
#include "collector/recording/output/segment_folder.h"
#include "collector/views/summary.h"

namespace prof::cli {
namespace {

// Writes to a destination, which is kept from the first byte on.
class CaptureFile final : public Output {
 public:
  explicit CaptureFile(recording::Destination& destination)
      : destination_(destination), file_(destination.take_file()), locks_(file_) {
    locks_.follow(getpid());
  }

  void write(std::string_view bytes) override {
    destination_.begin();
    is_empty_ = false;
    if (!write_fully(file_.get(), bytes)) throw system_error("cannot write " + destination_.name());
  }
  bool is_empty() const { return is_empty_; }

 private:
  recording::Destination& destination_;
  Descriptor file_;
  WriterLocks locks_;
  bool is_empty_ = true;
};

std::string capture_path(const std::string& output, pid_t pid) {
  if (!output.empty() && !names_folder(output)) return output;
  if (!output.empty()) recording::make_folder(output);
  const std::string command = read_process_file(pid, "comm");
  std::filesystem::path name =
      profile_name(command.substr(0, command.find('\n')), pid, read_clock_ns(CLOCK_REALTIME));
  // Not the name of a segment, which --keep would remove.
  return output / name.replace_extension("capture.prof");
}

void save_segment(recording::SegmentStream& stream, recording::Destination& destination) {
  CaptureFile file(destination);
  try {
    if (!stream.copy_next(file)) throw Error("the capture ended before it had begun");
  } catch (const Error& error) {
    if (file.is_empty() || !destination.is_regular_file()) throw;
    throw Error(fmt::format("{}; what was written is in {}", error.what(), destination.salvage()));
  }
  destination.commit();
  destination.install();
}

void tell_of_shortfall(const Summary& summary, const recording::SegmentRequest& request) {
  constexpr int64_t kSlackNs = 100 * kMillisecondNs;
  if (summary.duration_ns - request.length.count() + kSlackNs >= request.past.count()) return;
  print_notice(fmt::format(
      "the capture covers only {}: {}", format_duration(summary.duration_ns),
      request.past.count() != 0 ? "the recording or its history holds no more" : "the recording has ended"));
}

}  // namespace

int capture_command(CLI::App& app, const Arguments& arguments) {
  int32_t pid = 0;
  std::optional<std::chrono::nanoseconds> length;
  recording::SegmentRequest request;
  std::string output;
  bool quiet = false;
  add_recorded_process(app, pid);
  add_parsed(
      app, "--for", "TIME", [&](const std::string& text) { length = launch::parse_positive_duration(text); },
      "Record for this long, such as 30s (default: until Ctrl-C)");
  add_parsed(
      app, "--last", "TIME",
      [&](const std::string& text) { request.past = launch::parse_positive_duration(text); },
      "Save this much of the recent past");
  add_output(app, "-o,--output", "FILE", output,
             "Where to write the profile, or a folder for it (default: PROGRAM.PID.TIME.capture.prof)");
  app.add_flag("--wall", request.wall, "Also record where threads wait");
  app.add_flag("-q,--quiet", quiet, "Print no summary");
  app.footer(
      "It takes all processes of the recording, which goes on as before. Ctrl-C ends it early, and saves "
      "what\n"
      "there is.\n\n"
      "Examples:\n"
      "  prof capture 1234 --for 30s\n"
      "  prof capture 1234 --last 1m -o incident.prof");
  parse_arguments(app, arguments);
  const bool is_open_ended = !length && request.past.count() == 0;
  if (!is_open_ended) request.length = length.value_or(std::chrono::nanoseconds());

  const std::string export_path = launch::take_export_name(output);
  const uint64_t session = recording::session_name_of(pid);
  recording::Destination destination(capture_path(output, pid));
  recording::SegmentStream stream(session, request);
  const StopOnSignal signals(stream);
  if (is_open_ended && !quiet) print_notice("capturing until Ctrl-C");
  save_segment(stream, destination);
  if (!quiet && destination.is_regular_file()) {
    const StreamedProfile saved = stream_profile(destination.name());
    if (!is_open_ended && !StopOnSignal::has_stopped()) tell_of_shortfall(saved.profile.summary, request);
    write_fully(STDERR_FILENO, views::summary_text(saved, destination.name(), Terminal::of(STDERR_FILENO)));
  }
  if (!export_path.empty()) export_beside(destination.name(), export_path, quiet);
  return 0;
}

}  // namespace prof::cli
