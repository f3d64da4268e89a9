#include "collector/recording/output/segment_folder.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "collector/base/clock.h"
#include "collector/base/regular_file.h"
#include "collector/base/text.h"
#include "collector/profile/writer.h"

namespace prof::recording {
namespace {

// Leaves room for the rest within the 255 bytes of a file name.
constexpr size_t kMaxProgramNameBytes = 200;
// What follows the pid, with a 9 for each digit.
constexpr std::string_view kTimedEnding = ".99999999T999999.999Z.prof";

std::string name_prefix(std::string_view program) {
  const std::string_view name = base_name(program).substr(0, kMaxProgramNameBytes);
  return fmt::format("{}.", name.empty() ? "program" : name);
}

// The ending of a name that profile_name() gave with this prefix and a time; otherwise empty.
std::string_view timed_ending(std::string_view name, std::string_view prefix) {
  if (!name.starts_with(prefix) || name.size() <= prefix.size() + kTimedEnding.size()) return {};
  const std::string_view ending = name.substr(name.size() - kTimedEnding.size());
  const std::string_view pid = name.substr(prefix.size(), name.size() - prefix.size() - ending.size());
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto fits = [&](char letter, char model) {
    return model == '9' ? is_digit(letter) : letter == model;
  };
  return std::ranges::all_of(pid, is_digit) && std::ranges::equal(ending, kTimedEnding, fits) ? ending : "";
}

}  // namespace

std::string profile_name(std::string_view program, pid_t pid, std::optional<int64_t> unix_ns) {
  if (!unix_ns) return fmt::format("{}{}.prof", name_prefix(program), pid);
  return fmt::format("{}{}.{:%Y%m%dT%H%M%S}.{:03}Z.prof", name_prefix(program), pid,
                     fmt::gmtime(static_cast<time_t>(*unix_ns / kSecondNs)),
                     *unix_ns / kMillisecondNs % 1000);
}

bool names_folder(const std::string& path) {
  std::error_code missing;
  return path.ends_with('/') || std::filesystem::is_directory(path, missing);
}

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw Error(fmt::format("cannot make the folder {}: {}", path, error.message()));
}

class SegmentFolder::File final : public Sink {
 public:
  explicit File(SegmentFolder& folder) : folder_(folder) {}

  void write(const SegmentStart& start, Chunk chunk, Stage stage) override {
    if (!writer_) create(start.unix_ns);
    if (stage == Stage::growing)
      writer_->flush(std::move(chunk));
    else if (stage == Stage::complete)
      writer_->publish(std::move(chunk));
    else
      writer_->finish(std::move(chunk));
    if (const auto cause = writer_->error()) throw Error(*cause);
    is_empty_ = false;
    if (stage == Stage::finished) folder_.has_begun_ ? folder_.note_finished(name_) : remove();
  }

  void abandon(const std::string& cause) override {
    if (writer_ && is_empty_) remove();
    writer_.reset();
    if (!is_empty_) folder_.remove_oldest();
    folder_.note_failure(cause);
  }

 private:
  std::string path() const { return fmt::format("{}/{}", folder_.path_, name_); }
  void remove() const { unlink(path().c_str()); }

  void create(int64_t unix_ns) {
    make_folder(folder_.path_);  // it may have been cleared away
    Descriptor file;
    // In containers, many programs have the same pid.
    for (; !file; unix_ns += kMillisecondNs) {
      name_ = profile_name(folder_.program_, folder_.pid_, unix_ns);
      file.reset(open(path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
      if (!file && errno != EEXIST) throw Error(std::generic_category().message(errno));
    }
    writer_.emplace(std::move(file));
    writer_->follow(folder_.pid_);
  }

  SegmentFolder& folder_;
  std::string name_;
  std::optional<ProfileWriter> writer_;
  bool is_empty_ = true;
};

SegmentFolder::SegmentFolder(const std::string& path, std::string program, pid_t pid, uint32_t keep)
    : name_(path), program_(std::move(program)), pid_(pid), keep_(keep) {
  make_folder(path);
  path_ = std::filesystem::absolute(path);
  if (eaccess(path.c_str(), W_OK | X_OK) != 0) throw system_error("cannot write in " + name_);
}

std::shared_ptr<Sink> SegmentFolder::next_sink() { return std::make_shared<File>(*this); }

SegmentFolder::Status SegmentFolder::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void SegmentFolder::note_finished(const std::string& name) {
  remove_oldest();
  const std::lock_guard lock(mutex_);
  status_ = {status_.finished + 1, std::filesystem::path(name_) / name};
}

void SegmentFolder::note_failure(const std::string& cause) {
  const std::lock_guard lock(mutex_);
  status_.failure = fmt::format("cannot write in {}: {}", name_, cause);
}

void SegmentFolder::begin() {
  has_begun_ = true;
  remove_oldest();  // a program that is killed at each start finishes no file
}

void SegmentFolder::remove_oldest() const {
  if (keep_ == 0) return;
  const std::string prefix = name_prefix(program_);
  std::vector<std::pair<std::string, std::string>> files;  // by time
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path_, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (const std::string_view ending = timed_ending(name, prefix); !ending.empty())
      files.emplace_back(ending, entry->path());
  }
  if (files.size() <= keep_) return;
  std::ranges::sort(files, std::greater());
  uint32_t kept = 0;
  for (const auto& [time, path] : files) {
    const Descriptor file = open_regular_file(path);
    if (file && !is_held_by_writer(file) && ++kept > keep_) unlink(path.c_str());
  }
}

}  // namespace prof::recording
