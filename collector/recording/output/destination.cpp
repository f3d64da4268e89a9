#include "collector/recording/output/destination.h"

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "collector/profile/file/framing.h"

namespace prof::recording {
namespace {

constexpr int kOutputFlags = O_WRONLY | O_CLOEXEC | O_NOCTTY;

std::string resolved_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr), std::free);
  return resolved ? resolved.get() : path;
}

std::string unused_name(const std::string& path, const char* suffix) {
  const std::string plain = fmt::format("{}.{}", path, suffix);
  struct stat status {};
  return lstat(plain.c_str(), &status) != 0 ? plain : fmt::format("{}.{}.{}", path, getpid(), suffix);
}

}  // namespace

Destination::Destination(const std::string& path) : name_(path) {
  if (path.empty()) return;
  if (path == "-") throw Error("a recording cannot go to standard output; name a file");
  struct stat status {};
  created_ = stat(path.c_str(), &status) != 0;
  // Opening a pipe that nobody reads must fail, not wait.
  file_.reset(open(path.c_str(), kOutputFlags | O_CREAT | O_NONBLOCK, 0666));
  if (!file_ || fcntl(file_.get(), F_SETFL, 0) != 0 || fstat(file_.get(), &status) != 0) throw failure();
  written_path_ = path_ = resolved_path(path);
  regular_ = S_ISREG(status.st_mode);
  if (!regular_) return;
  refuse_if_written(file_);
  if (status.st_size != 0) {
    const mode_t permissions = status.st_mode & 0777;
    is_profile(path_) ? set_earlier_profile_aside(permissions) : write_beside(permissions);
  }
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) throw in_use();
}

Error Destination::failure() const { return system_error("cannot write " + name_); }

Error Destination::in_use() const {
  return Error(fmt::format("cannot write {}: another recording is writing it", name_));
}

// A reader's shared lock does not count: it keeps its file whatever becomes of the name.
void Destination::refuse_if_written(const Descriptor& file) const {
  if (flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) throw in_use();
}

void Destination::set_earlier_profile_aside(mode_t permissions) {
  earlier_path_ = unused_name(path_, "old");
  if (rename(path_.c_str(), earlier_path_.c_str()) != 0) throw failure();
  file_.reset(open(path_.c_str(), kOutputFlags | O_CREAT | O_EXCL, permissions));
  if (file_) return;
  const int cause = errno;
  if (cause != EEXIST) rename(earlier_path_.c_str(), path_.c_str());
  errno = cause;
  throw failure();
}

void Destination::write_beside(mode_t permissions) {
  refuse_if_written(Descriptor(open((path_ + ".new").c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)));
  written_path_ = unused_name(path_, "new");
  file_.reset(open(written_path_.c_str(), kOutputFlags | O_CREAT | O_EXCL, permissions));
  if (!file_) throw failure();
  created_ = true;
}

Destination::~Destination() {
  if (stage_ == Stage::prepared) {
    if (!earlier_path_.empty()) rename(earlier_path_.c_str(), path_.c_str());
    if (created_) unlink(written_path_.c_str());
    return;
  }
  try {
    if (stage_ == Stage::begun) salvage();
    install();
  } catch (const std::exception&) {
    // Both files are still there, one of them under its temporary name.
  }
}

void Destination::commit() {
  if (!earlier_path_.empty()) unlink(earlier_path_.c_str());
  earlier_path_.clear();
  stage_ = Stage::committed;
}

void Destination::install() {
  if (!awaits_install()) return;
  if (rename(written_path_.c_str(), path_.c_str()) != 0) {
    stage_ = Stage::salvaged;
    throw Error(fmt::format("{}; the profile is in {}", failure().what(), written_path_));
  }
  written_path_ = path_;
}

std::string Destination::salvage() {
  if (std::exchange(stage_, Stage::salvaged) == Stage::salvaged) return written_path_;
  if (earlier_path_.empty() && written_path_ == path_) return path_;
  std::string partial_path = unused_name(path_, "partial");
  if (rename(written_path_.c_str(), partial_path.c_str()) != 0 && errno != ENOENT) return written_path_;
  if (!earlier_path_.empty()) rename(earlier_path_.c_str(), path_.c_str());
  return written_path_ = std::move(partial_path);
}

}  // namespace prof::recording
