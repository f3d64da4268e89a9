#include "collector/views/gzip.h"

#include <array>

#include "collector/base/error.h"

namespace prof::views {
namespace {

constexpr size_t kGzipBlockBytes = size_t{64} * 1024;  // zlib is slow on the few bytes of one JSON token
constexpr int kGzipWindowBits = MAX_WBITS + 16;        // zlib's way to ask for a gzip header
constexpr int kGzipMemoryLevel = 8;                    // zlib's default

}  // namespace

GzipOutput::GzipOutput(Output& target, int level) : target_(target) {
  if (deflateInit2(&stream_, level, Z_DEFLATED, kGzipWindowBits, kGzipMemoryLevel, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw Error("cannot start zlib");
  }
}

GzipOutput::~GzipOutput() { deflateEnd(&stream_); }

void GzipOutput::write(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() >= kGzipBlockBytes) compress_pending(Z_NO_FLUSH);
}

void GzipOutput::finish() { compress_pending(Z_FINISH); }

void GzipOutput::compress_pending(int flush) {
  stream_.next_in = reinterpret_cast<Bytef*>(pending_.data());
  stream_.avail_in = static_cast<uInt>(pending_.size());
  std::array<char, kGzipBlockBytes> block{};
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(block.data());
    stream_.avail_out = block.size();
    if (deflate(&stream_, flush) == Z_STREAM_ERROR) throw Error("cannot compress");
    target_.write({block.data(), block.size() - stream_.avail_out});
  } while (stream_.avail_out == 0);
  pending_.clear();
}

}  // namespace prof::views
