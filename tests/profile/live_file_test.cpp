#include <sys/wait.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <thread>

#include "collector/profile/reader.h"
#include "collector/profile/writer.h"
#include "tests/support/files.h"

namespace prof {
namespace {

using Catch::Contains;

// A wait that should not happen outlasts the test's time limit.
constexpr ReadOptions kPatient{.patience = std::chrono::hours(1), .quiet = true};
constexpr ReadOptions kHasty{.patience = std::chrono::milliseconds(10), .quiet = true};

struct LiveFile {
  test::TempFolder folder;
  std::string path = folder / "p";
  ProfileWriter writer{Descriptor(open(path.c_str(), O_WRONLY | O_CREAT, 0600))};

  // Reads while the writer finishes a little later.
  Summary read_before_finish() {
    const std::jthread finisher([this] {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      writer.finish();
    });
    return read_profile(path, kPatient).summary;
  }
};

}  // namespace

TEST_CASE_METHOD(LiveFile, "a reader waits for a writer that is finishing, but not for ever") {
  if (GENERATE(false, true)) {
    writer.follow(getpid());
    writer.expect_end();
  }
  CHECK_THAT(read_profile(path, kHasty).summary.warnings.at(0), Contains("still being written"));
  const Summary summary = read_before_finish();
  CHECK(summary.finished);
  CHECK(summary.warnings.empty());
}

TEST_CASE_METHOD(LiveFile, "a file is read at once while its program runs") {
  writer.follow(GENERATE(0, getpid()));
  writer.flush({.samples = {{.time_ns = 2'000'000'000}}});
  const Profile profile = read_profile(path, kPatient);
  CHECK(profile.samples.size() == 1);
  CHECK(profile.summary.growing);
  CHECK(profile.summary.warnings == std::vector{path + " is still growing: read the 2.00 s recorded so far"});
}

TEST_CASE_METHOD(LiveFile, "a reader waits once the program has been killed") {
  const pid_t program = fork();
  REQUIRE(program >= 0);
  if (program == 0) _exit(pause());
  writer.publish();
  writer.follow(program);
  CHECK(read_profile(path, kPatient).summary.growing);
  kill(program, SIGKILL);
  siginfo_t end{};
  waitid(P_PID, program, &end, WEXITED | GENERATE(0, WNOWAIT));
  CHECK(!read_before_finish().growing);
  waitpid(program, nullptr, 0);
}

TEST_CASE_METHOD(LiveFile,
                 "a published file is finished until more is written, and growing until it is closed") {
  writer.publish();
  const Summary published = read_profile(path, kPatient).summary;
  CHECK(published.finished);
  CHECK_THAT(published.warnings.at(0), Contains("still growing"));
  writer.append(Sample{});
  writer.flush();
  const Profile later = read_profile(path, kPatient);
  CHECK(later.samples.size() == 1);
  CHECK(!later.summary.finished);
  writer.finish({.samples = {{}}});
  writer.follow(0);
  const Profile closed = read_profile(path, kPatient);
  CHECK(closed.samples.size() == 2);
  CHECK(closed.summary.warnings.empty());
}

}  // namespace prof
