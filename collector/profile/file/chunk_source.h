#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collector/base/descriptor.h"

namespace prof::inline profile {

// The messages of a .prof file's chunks. Both constructors throw Error, naming the file, for a bad header.
class ChunkSource {
 public:
  // A regular file is read a chunk at a time, up to its present size. Any other is read whole.
  ChunkSource(Descriptor file, const std::string& name);
  ChunkSource(std::string bytes, const std::string& name);

  size_t size() const { return size_; }

  // Moves `offset` past the chunk there, or gives nothing if that is incomplete. Throws Error if it is
  // damaged.
  std::optional<std::string> take_chunk(size_t& offset) const;

 private:
  std::string read(size_t offset, size_t size) const;

  Descriptor file_;
  std::string bytes_;  // without a file
  size_t size_ = 0;
};

// Throws Error, at once for a large file of another kind.
std::string read_profile_bytes(const Descriptor& file, const std::string& name);

}  // namespace prof::inline profile
