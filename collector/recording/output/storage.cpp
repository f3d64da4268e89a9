#include "collector/recording/output/storage.h"

#include <fmt/format.h>

namespace prof::recording {

Storage::Storage(Destination& destination, const RecordSettings& settings, const capture::FirstProcess& first)
    : destination_(destination),
      folder_settings_(settings.folder),
      wall_(settings.wall),
      outlives_failure_(settings.outlives_file || settings.folder.rotation),
      first_pid_(first.pid) {
  if (!destination.name().empty()) file_ = std::make_shared<FileSink>(destination);
  if (!settings.folder.path.empty())
    folder_.emplace(settings.folder.path, first.path, first.pid, settings.folder.keep);
  follow_first_process();
}

std::optional<Subscription> Storage::subscription() {
  const SegmentRequest request{.period = folder_settings_.rotation.value_or(std::chrono::nanoseconds()),
                               .wall = wall_,
                               .wakes = false};
  if (folder_) {
    return Subscription{.request = request,
                        .next_sink = [this] { return folder_->next_sink(); },
                        .spans_idle_time = !folder_settings_.rotation};
  }
  if (!file_) return std::nullopt;
  return Subscription{.request = request, .next_sink = [this] { return file_; }, .spans_idle_time = true};
}

void Storage::begin() {
  destination_.begin();
  if (folder_) folder_->begin();
}

void Storage::follow_first_process() {
  if (file_) file_->writer().follow(first_pid_);
}

void Storage::expect_end() {
  if (file_) file_->writer().expect_end();
}

void Storage::commit() {
  if (failure()) return;
  destination_.commit();
  destination_.install();
}

std::optional<std::string> Storage::failure() const {
  if (folder_) return folder_->status().failure;
  return file_ ? file_->failure() : std::nullopt;
}

std::optional<std::string> Storage::take_notice() {
  if (!outlives_failure_) return std::nullopt;
  const std::optional<std::string> present = failure();
  if (std::exchange(told_, present) == present) return std::nullopt;
  if (!present) return fmt::format("writing in {} works again", folder_settings_.path);
  return *present + (folder_ ? "; the next segment will be tried" : "; the recording goes on without it");
}

std::optional<std::string> Storage::finish(const std::function<bool()>& hurried,
                                           std::optional<std::string> earlier) {
  if (file_) file_->finish(hurried);
  std::optional<std::string> line = failure();
  if (!line) line = std::move(earlier);
  if (!line) {
    destination_.commit();
    return std::nullopt;
  }
  const std::string kept = destination_.salvage();
  return destination_.is_regular_file() ? fmt::format("{}; what was written is in {}", *line, kept) : line;
}

Storage::Result Storage::result() const {
  if (!folder_) return {destination_.is_regular_file() ? destination_.name() : ""};
  const SegmentFolder::Status status = folder_->status();
  return {status.finished == 1 ? status.last_finished : "", folder_settings_.path, status.finished};
}

}  // namespace prof::recording
