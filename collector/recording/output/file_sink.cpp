#include "collector/recording/output/file_sink.h"

#include <fmt/format.h>

#include "collector/base/shortage.h"

namespace prof::recording {

FileSink::FileSink(Destination& destination)
    : name_(destination.name()), writer_(destination.take_file(), ProfileWriter::SlowReader::buffer) {}

void FileSink::write(const SegmentStart& /*start*/, Chunk chunk, Stage stage) {
  if (stage == Stage::growing) {
    writer_.flush(std::move(chunk));
  } else if (stage == Stage::complete) {
    writer_.publish(std::move(chunk));
  } else {
    last_chunk_ = std::move(chunk);
  }
  if (const auto cause = writer_.error()) throw Error(*cause);
}

void FileSink::abandon(const char* cause) {
  const std::lock_guard lock(mutex_);
  is_abandoned_ = true;
  cause_ = cause;
}

void FileSink::finish(const std::function<bool()>& hurried) {
  if (!failure()) writer_.finish(std::move(last_chunk_), hurried);
}

std::optional<std::string> FileSink::failure() const {
  const std::lock_guard lock(mutex_);
  const std::optional<std::string> cause = !is_abandoned_   ? writer_.error()
                                           : cause_.empty() ? cause_of(std::bad_alloc())
                                                            : cause_;
  return cause ? std::optional(fmt::format("cannot write {}: {}", name_, *cause)) : std::nullopt;
}

}  // namespace prof::recording
