#pragma once

#include "collector/launch/program_environment.h"
#include "collector/profile/reader.h"
#include "collector/recording/session.h"
#include "tests/support/product.h"

namespace prof::test {

// A real program, recorded by a Session in this process, which drains only when it is told to.
class LiveSession {
 public:
  LiveSession(const recording::RecordSettings& settings, Invocation invocation)
      : program_(joining(std::move(invocation), settings)),
        session_(std::move(listener_), settings, destination_, {program_.pid(), "app"}) {}

  RunningProgram& program() { return program_; }
  recording::Session& session() { return session_; }

  Profile finish() {
    if (const auto failure = session_.finish([] { return false; })) throw Error(*failure);
    return read_profile(folder_ / "out.prof");
  }

 private:
  Invocation joining(Invocation invocation, const recording::RecordSettings& settings) const {
    invocation.environment["LD_PRELOAD"] = library_path();
    invocation.environment[shared::kSessionVariable] = launch::session_variable(listener_, {settings});
    return invocation;
  }

  TempFolder folder_;
  recording::Destination destination_{folder_ / "out.prof"};
  capture::Listener listener_;
  RunningProgram program_;
  recording::Session session_;
};

}  // namespace prof::test
