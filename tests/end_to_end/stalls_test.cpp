// The reader of the profile, or of standard error, stops reading.
#include <sys/stat.h>

#include <array>
#include <catch2/catch.hpp>
#include <csignal>

#include "tests/end_to_end/subject.h"

namespace prof::test {
namespace {

// A FIFO that is open for reading, and full.
class StalledFifo {
 public:
  explicit StalledFifo(const std::string& path) {
    REQUIRE(mkfifo(path.c_str(), 0600) == 0);
    reader_.reset(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    const Descriptor writer(open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
    while (write(writer.get(), "x", 1) == 1) ++filling_bytes_;
  }

  // What others wrote, once they have closed it.
  std::string read_to_end() const {
    fcntl(reader_.get(), F_SETFL, 0);
    std::string bytes;
    std::array<char, 4096> piece{};
    for (ssize_t size = 0; (size = read(reader_.get(), piece.data(), piece.size())) > 0;)
      bytes.append(piece.data(), size);
    return bytes.substr(filling_bytes_);
  }

 private:
  Descriptor reader_;
  size_t filling_bytes_ = 0;
};

TEST_CASE("a stalled FIFO as the output does not hold up the timeout") {
  // With the shorter duration, the timeout comes while the file is being finished.
  const std::string duration = GENERATE("100", "0.01");
  const Recording recording;
  const StalledFifo fifo(recording.file());
  const Outcome outcome =
      run(recording.record(subject({"until", "never"}), {"--timeout", "0.2", "--duration", duration}));
  CAPTURE(duration, outcome);
  CHECK(outcome.status == 124);
  CHECK_THAT(outcome.err, Catch::Contains("its reader has stopped reading"));
}

TEST_CASE("a stalled FIFO as the output does not hold up signals") {
  const Recording recording;
  const StalledFifo fifo(recording.file());
  RunningProgram running(recording.record(subject({"signals"})));
  wait_until_ready(running);
  kill(running.pid(), SIGTERM);
  const Outcome outcome = running.wait();
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Catch::Contains("signals: 1\n"));
}

TEST_CASE("a FIFO whose reader comes late gets the whole profile") {
  const bool preloaded = GENERATE(false, true);
  const Recording recording;
  const StalledFifo fifo(recording.file());
  RunningProgram running(profiled(recording, subject({"compute", "1"}), preloaded));
  running.wait_for_output("ready");
  const std::string copy = recording.folder().write("copy.prof", fifo.read_to_end());
  CHECK(running.wait().status == 0);
  CHECK(folded_of(copy).has("main;warm_up;burn"));
}

TEST_CASE("a stalled stderr does not hold up the timeout") {
  const Recording recording;
  const StalledFifo fifo(recording.folder() / "stderr");
  Invocation program = subject({"until", "never"});
  program.before_exec = [] { dup2(open("stderr", O_WRONLY | O_CLOEXEC), STDERR_FILENO); };
  const Outcome outcome = run(recording.record(program, {"--timeout", "0.2"}));
  CHECK(outcome.status == 124);
  CHECK(outcome.err.empty());
  CHECK(recording.folded().has("main;burn"));
}

}  // namespace
}  // namespace prof::test
