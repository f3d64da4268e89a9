#include "collector/profile/writer.h"

#include <sys/stat.h>

#include <cerrno>
#include <mutex>
#include <system_error>

#include "collector/base/background_writer.h"
#include "collector/base/error.h"
#include "collector/base/output.h"
#include "collector/base/shortage.h"
#include "collector/profile/file/chunk.h"
#include "collector/profile/file/framing.h"

namespace prof::inline profile {
namespace {

// Large enough to compress well, small enough that the copy of a big profile's rows stays at a few MB.
constexpr size_t kRowsPerChunk = 100'000;

constexpr std::chrono::milliseconds kHeaderPatience{100};
// Hours of a usual recording.
constexpr size_t kMostBacklogBytes = size_t{64} << 20;
constexpr const char* kStalledReader = "its reader has stopped reading";

}  // namespace

struct ProfileWriter::State {
  explicit State(Descriptor output) : file(std::move(output)), locks(file) {}

  // Held for a whole flush, so that chunks reach the file in the order they were taken. Taken first.
  std::mutex file_mutex;
  Descriptor file;
  WriterLocks locks;
  std::optional<BackgroundWriter> stream;

  std::mutex error_mutex;  // never held while encoding or writing
  std::optional<std::string> error;

  void fail(std::string cause) {
    const std::lock_guard lock(error_mutex);
    if (!error) error = std::move(cause);
  }

  void write(std::string_view bytes) {
    if (stream) {
      stream->write(bytes);
      check_stream(stream->backlog_bytes() <= kMostBacklogBytes);
    } else if (!write_fully(file.get(), bytes)) {
      fail(std::generic_category().message(errno));
    }
  }

  void check_stream(bool keeps_up) {
    if (const int cause = stream->error()) fail(std::generic_category().message(cause));
    if (!keeps_up) fail(kStalledReader);
  }

  void write_chunk(Chunk chunk, bool last) {
    if (const std::lock_guard lock(error_mutex); error || !file) return;
    chunk.finished = last;
    try {
      const std::string message = encode_chunk(chunk);
      if (!message.empty()) write(frame_chunk(message));
    } catch (const std::exception& failure) {
      fail(cause_of(failure));
    }
  }

  void publish(Chunk chunk) {
    write_chunk(std::move(chunk), true);
    locks.publish();
  }

  void finish(Chunk chunk, const std::function<bool()>& hurried) {
    write_chunk(std::move(chunk), true);
    if (stream) check_stream(stream->wait_for_reader(hurried));
    close_file();
  }

  void close_file() {
    stream.reset();
    locks.release();
    if (file && close(file.release()) != 0) fail(std::generic_category().message(errno));
  }
};

ProfileWriter::ProfileWriter(Descriptor file, SlowReader slow_reader)
    : state_(std::make_unique<State>(std::move(file))) {
  struct stat status {};
  if (slow_reader == SlowReader::buffer && fstat(state_->file.get(), &status) == 0 &&
      !S_ISREG(status.st_mode)) {
    state_->stream.emplace(state_->file.duplicate());
  }
  state_->write(file_header());
  // So that a device that takes nothing is known at once.
  if (state_->stream && state_->stream->wait_for(kHeaderPatience)) state_->check_stream(true);
}

ProfileWriter::~ProfileWriter() { state_->close_file(); }

void ProfileWriter::follow(pid_t pid) { state_->locks.follow(pid); }

void ProfileWriter::expect_end() { state_->locks.expect_end(); }

void ProfileWriter::flush() {
  const std::lock_guard lock(state_->file_mutex);
  state_->write_chunk(take(), false);
}

void ProfileWriter::publish() {
  const std::lock_guard lock(state_->file_mutex);
  state_->publish(take());
}

void ProfileWriter::finish(const std::function<bool()>& hurried) {
  const std::lock_guard lock(state_->file_mutex);
  state_->finish(take(), hurried);
}

void ProfileWriter::flush(Chunk chunk) {
  const std::lock_guard lock(state_->file_mutex);
  state_->write_chunk(std::move(chunk), false);
}

void ProfileWriter::publish(Chunk chunk) {
  const std::lock_guard lock(state_->file_mutex);
  state_->publish(std::move(chunk));
}

void ProfileWriter::finish(Chunk chunk, const std::function<bool()>& hurried) {
  const std::lock_guard lock(state_->file_mutex);
  state_->finish(std::move(chunk), hurried);
}

std::optional<std::string> ProfileWriter::error() const {
  const std::lock_guard lock(state_->error_mutex);
  return state_->error;
}

void write_profile(const Profile& profile, const std::string& path) {
  OutputFile file(path);
  ProfileWriter writer(file.descriptor().duplicate());
  size_t rows = 0;
  const auto count_row = [&] {
    if (++rows % kRowsPerChunk == 0) writer.flush();
  };
  const auto put_all = [&](uint32_t, const auto& table) {
    for (uint32_t id = 0; id < table.size(); ++id) {
      writer.put(id, table[id]);
      count_row();
    }
  };
  const auto append_all = [&](const auto& list) {
    for (const auto& row : list) {
      writer.append(row);
      count_row();
    }
  };
  writer.set_summary(profile.summary);
  for_each_table(put_all, profile);
  append_all(profile.stacks);
  append_all(profile.samples);
  append_all(profile.spans);
  append_all(profile.heap);
  append_all(profile.resident);
  if (profile.summary.finished) {
    writer.finish();
  } else {
    writer.flush();
  }
  if (const auto error = writer.error()) throw Error(fmt::format("cannot write {}: {}", path, *error));
  file.commit();
}

}  // namespace prof::inline profile
