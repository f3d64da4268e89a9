#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "collector/base/descriptor.h"

namespace prof::inline base {

// Where text or bytes go.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  virtual void write(std::string_view bytes) = 0;

  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    write(fmt::format(format, std::forward<Args>(args)...));
  }
};

class StringOutput final : public Output {
 public:
  void write(std::string_view bytes) override { text_ += bytes; }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// A buffered file that takes its name only at commit(), so that a failure never spoils what was there.
// "-" is standard output; it, devices and pipes are written in place. Every failure throws Error.
class OutputFile final : public Output {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile() override;

  void write(std::string_view bytes) override;
  // Before commit(), for a file that replaces the only copy of its data: puts it on the disk, and gives it
  // the old file's owner where that is allowed.
  void secure();
  void commit();

  // Writes to this bypass the buffer, so do not mix them with write().
  const Descriptor& descriptor() const { return file_; }

 private:
  void drain();

  std::string path_;
  std::string final_path_;      // path_ with symbolic links followed
  std::string temporary_path_;  // empty when writing in place
  Descriptor file_;
  std::string buffer_;
};

// Writes a whole OutputFile.
void write_file(const std::string& path, std::string_view bytes);

// False, with errno set, if not every byte was written.
bool write_fully(int fd, std::string_view bytes);

}  // namespace prof::inline base
