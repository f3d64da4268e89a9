#include "collector/profile/file/chunk_source.h"

#include <array>
#include <cerrno>

#include "collector/base/error.h"
#include "collector/base/regular_file.h"
#include "collector/profile/file/framing.h"

namespace prof::inline profile {

ChunkSource::ChunkSource(Descriptor file, const std::string& name) {
  if (const FileStamp stamp = stamp_of(file); stamp.regular && stamp.size > 0) {
    file_ = std::move(file);
    size_ = stamp.size;
  } else {
    bytes_ = read_profile_bytes(file, name);
    size_ = bytes_.size();
  }
  check_file_header(read(0, kFileHeaderBytes), name);
}

ChunkSource::ChunkSource(std::string bytes, const std::string& name)
    : bytes_(std::move(bytes)), size_(bytes_.size()) {
  check_file_header(bytes_, name);
}

std::string ChunkSource::read(size_t offset, size_t size) const {
  size = std::min(size, size_ - offset);
  return file_ ? read_file_range(file_, offset, size) : bytes_.substr(offset, size);
}

std::optional<std::string> ChunkSource::take_chunk(size_t& offset) const {
  const size_t size = frame_size(read(offset, kFrameHeaderBytes));
  if (size > size_ - offset) return std::nullopt;
  const std::string frame = read(offset, size);
  std::string_view rest = frame;
  std::optional<std::string> message = take_framed_chunk(rest);
  offset += frame.size() - rest.size();
  return message;
}

std::string read_profile_bytes(const Descriptor& file, const std::string& name) {
  std::string bytes;
  std::array<char, size_t{64} * 1024> block{};
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size()))) {
    if (size < 0) throw system_error("cannot read " + name);
    bytes.append(block.data(), static_cast<size_t>(size));
    if (bytes.size() >= kFileHeaderBytes) check_file_header(bytes, name);
  }
  return bytes;
}

}  // namespace prof::inline profile
