#include "collector/session/destination.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "collector/base/error.h"

namespace prof {
namespace {

constexpr int kOutputFlags = O_WRONLY | O_CLOEXEC | O_NOCTTY;

std::string resolved_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr), std::free);
  return resolved ? resolved.get() : path;
}

// A reader's shared lock does not count: it keeps its file whatever becomes of the name.
bool is_being_written(const Descriptor& file) {
  return flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

std::string unused_name(const std::string& path, const char* suffix) {
  const std::string plain = fmt::format("{}.{}", path, suffix);
  struct stat status {};
  return lstat(plain.c_str(), &status) != 0 ? plain : fmt::format("{}.{}.{}", path, getpid(), suffix);
}

}  // namespace

Destination::Destination(const std::string& path) {
  if (path == "-") throw Error("a recording cannot go to standard output; name a file");
  const std::string failure = fmt::format("cannot write {}", path);
  struct stat status {};
  created_ = stat(path.c_str(), &status) != 0;
  // Opening a pipe that nobody reads must fail, not wait.
  file_.reset(open(path.c_str(), kOutputFlags | O_CREAT | O_NONBLOCK, 0666));
  if (!file_ || fcntl(file_.get(), F_SETFL, 0) != 0 || fstat(file_.get(), &status) != 0) {
    throw system_error(failure);
  }
  path_ = resolved_path(path);
  regular_ = S_ISREG(status.st_mode);
  if (!regular_) return;
  if (is_being_written(file_)) throw Error(failure + ": another recording is writing it");
  if (status.st_size != 0) replace_earlier_file(status.st_mode & 0777, failure);
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(failure + ": another recording is writing it");
  }
}

void Destination::replace_earlier_file(mode_t permissions, const std::string& failure) {
  earlier_path_ = unused_name(path_, "old");
  if (rename(path_.c_str(), earlier_path_.c_str()) != 0) throw system_error(failure);
  file_.reset(open(path_.c_str(), kOutputFlags | O_CREAT | O_EXCL, permissions));
  if (file_) return;
  const int cause = errno;
  if (cause != EEXIST) rename(earlier_path_.c_str(), path_.c_str());
  errno = cause;
  throw system_error(failure);
}

Destination::~Destination() {
  if (!earlier_path_.empty()) {
    rename(earlier_path_.c_str(), path_.c_str());
  } else if (created_) {
    unlink(path_.c_str());
  }
}

void Destination::commit() {
  if (!earlier_path_.empty()) unlink(earlier_path_.c_str());
  earlier_path_.clear();
  created_ = false;
}

std::string Destination::salvage() {
  created_ = false;
  if (earlier_path_.empty()) return path_;
  std::string partial_path = unused_name(path_, "partial");
  rename(path_.c_str(), partial_path.c_str());
  rename(std::exchange(earlier_path_, {}).c_str(), path_.c_str());
  return partial_path;
}

}  // namespace prof
