#pragma once

#include <chrono>
#include <optional>

#include "collector/base/background_writer.h"
#include "collector/launch/record.h"
#include "collector/launch/signal_relay.h"
#include "collector/recording/session.h"

namespace prof {

// Sees a program and its recording to their ends. Whatever it waits for, and whatever becomes of the
// recording, it goes on passing signals, reaping and enforcing the timeout.
class Supervisor {
 public:
  Supervisor(ChildProgram& program, SignalRelay& signals, Session& session, Destination& destination,
             std::optional<std::chrono::nanoseconds> timeout);

  // Throws only LaunchError.
  RecordOutcome run();

 private:
  void drain();
  void step();
  bool attend();
  bool is_hurried();
  int64_t overdue_ns() const;
  void enforce_timeout();
  void report_timeout();
  void signal_all(int signal);
  void wait_for_children();
  void finish_recording();
  void install_profile();
  void deliver_messages();

  ChildProgram& program_;
  SignalRelay& signals_;
  Session& session_;
  Destination& destination_;
  std::optional<std::chrono::nanoseconds> timeout_;
  BackgroundWriter messages_;  // to standard error
  LateVariableCheck late_variables_;
  int64_t start_ns_ = 0;
  bool recording_ = true;
  bool asked_to_stop_ = false;
  RecordOutcome outcome_;
};

}  // namespace prof
