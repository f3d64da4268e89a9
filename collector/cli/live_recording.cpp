#include "collector/cli/live_recording.h"

#include <atomic>
#include <csignal>

namespace prof::cli {
namespace {

std::atomic<const recording::SegmentStream*> stream_to_stop;

void stop_stream(int signal) {
  if (const recording::SegmentStream* stream = stream_to_stop.exchange(nullptr)) return stream->stop();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void add_recorded_process(CLI::App& app, int32_t& pid) {
  const auto store = [&pid](const std::string& text) {
    parse_value(text, pid);
    if (pid <= 0) throw Error("it must be a positive number");
  };
  add_parsed(app, "PID", "", store, "Any process of a recording, or its `prof record`")->required();
}

StopOnSignal::StopOnSignal(const recording::SegmentStream& stream) {
  stream_to_stop = &stream;
  std::signal(SIGINT, stop_stream);
  std::signal(SIGTERM, stop_stream);
  // As nohup asks.
  if (std::signal(SIGHUP, stop_stream) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
}

StopOnSignal::~StopOnSignal() { stream_to_stop = nullptr; }

bool StopOnSignal::has_stopped() { return stream_to_stop == nullptr; }

}  // namespace prof::cli
