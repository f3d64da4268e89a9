#include "collector/base/output.h"

#include <poll.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <tuple>

#include "collector/base/error.h"
#include "collector/base/text.h"

namespace prof::inline base {
namespace {

constexpr size_t kOutputBufferBytes = size_t{64} * 1024;  // the capacity of a pipe
constexpr int kMostLinks = 40;                            // as in the kernel
constexpr int kMostTemporaryNames = 100;                  // a killed run may have left a name taken

std::string folder_prefix(const std::string& path) {
  return path.substr(0, path.size() - base_name(path).size());
}

// The standard stream or other inherited descriptor that a path stands for, or -1. Opening such a path
// anew would lose the position and the append mode that the shell gave it.
int descriptor_named(const std::string& path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  const std::string folder = folder_prefix(path);
  const std::string number(base_name(path));
  const bool numeric =
      !number.empty() && number.size() < 8 && number.find_first_not_of("0123456789") == std::string::npos;
  return numeric && (folder == "/dev/fd/" || folder == "/proc/self/fd/") ? std::stoi(number) : -1;
}

// std::filesystem::canonical would fail on a link whose target does not exist yet.
std::string follow_links(std::filesystem::path path) {
  for (int hop = 0; hop < kMostLinks; ++hop) {
    std::error_code not_a_link;
    const std::filesystem::path target = read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw Error("the output's name is empty");
  struct stat existing {};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  const bool absent = !exists && errno == ENOENT;
  if (const int inherited = descriptor_named(path_); inherited >= 0) {
    file_.reset(fcntl(inherited, F_DUPFD_CLOEXEC, 3));
    if (path_ == "-") path_ = "standard output";
  } else if (exists && !S_ISREG(existing.st_mode)) {
    file_.reset(open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  } else if (absent || access(path_.c_str(), W_OK) == 0) {
    final_path_ = follow_links(path_);
    for (int attempt = 0; attempt < kMostTemporaryNames; ++attempt) {
      temporary_path_ = fmt::format("{}.prof-{}-{}.tmp", folder_prefix(final_path_), getpid(), attempt);
      file_.reset(open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
      if (file_ || errno != EEXIST) break;
    }
    if (file_ && exists) fchmod(file_.get(), existing.st_mode & 0777);
  }
  if (!file_) throw system_error("cannot write " + path_);
}

OutputFile::~OutputFile() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= kOutputBufferBytes) drain();
}

void OutputFile::drain() {
  if (!write_fully(file_.get(), buffer_)) throw system_error("cannot write " + path_);
  buffer_.clear();
}

void OutputFile::secure() {
  drain();
  if (temporary_path_.empty())
    throw Error(fmt::format("cannot replace {}: it is not a file's own name", path_));
  struct stat existing {};
  if (stat(final_path_.c_str(), &existing) == 0)
    std::ignore = fchown(file_.get(), existing.st_uid, existing.st_gid);
  if (fsync(file_.get()) != 0) throw system_error("cannot write " + path_);
}

void OutputFile::commit() {
  drain();
  // Network file systems report a failed write only at close.
  if (close(file_.release()) != 0) throw system_error("cannot write " + path_);
  if (temporary_path_.empty()) return;
  if (rename(temporary_path_.c_str(), final_path_.c_str()) != 0) throw system_error("cannot write " + path_);
  temporary_path_.clear();
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

bool write_fully(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {  // an inherited stream may be non-blocking
      pollfd writable{.fd = fd, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace prof::inline base
