#include "collector/recording/output/segment_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "collector/base/clock.h"
#include "collector/base/regular_file.h"
#include "collector/profile/file_names.h"
#include "collector/profile/writer.h"

namespace prof::recording {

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

  void abandon(const char* cause) override {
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
  std::vector<std::pair<int64_t, std::string>> files;  // by time
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path_, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::optional<DatedName> name = parse_dated_name(entry->path().filename().native());
    if (name && name->program == program_in_name(program_)) files.emplace_back(name->unix_ns, entry->path());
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
