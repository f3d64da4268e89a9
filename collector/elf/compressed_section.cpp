#include "collector/elf/compressed_section.h"

#include <elf.h>
#include <endian.h>
#include <isa-l/igzip_lib.h>
#include <sys/mman.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>

#include "collector/base/shortage.h"
#include "collector/elf/byte_cursor.h"

namespace prof::elf {
namespace {

constexpr uint32_t kElfCompressZstd = 2;  // glibc 2.36 has no name for it
// The most that deflate can achieve. DWARF stays far below it with zstd too.
constexpr uint64_t kMaxExpansion = 1032;
// ISA-L counts in 32 bits.
constexpr uint64_t kMaxSectionSize = UINT32_MAX;
// Each resumption copies a 32 KB window, so smaller steps would be mostly that.
constexpr uint64_t kMinInflationStep = uint64_t{128} * 1024;

Elf64_Chdr read_compression_header(ByteCursor& cursor) {
  if (!cursor.rest().starts_with("ZLIB")) return cursor.read<Elf64_Chdr>();
  cursor.take(4);
  return {.ch_type = ELFCOMPRESS_ZLIB, .ch_size = be64toh(cursor.read<uint64_t>())};
}

}  // namespace

CompressedSection::CompressedSection(std::string_view stored) : zstd_(nullptr, ZSTD_freeDCtx) {
  ByteCursor cursor(stored);
  const Elf64_Chdr header = read_compression_header(cursor);
  input_ = cursor.rest();
  errno = 0;
  if (header.ch_type == ELFCOMPRESS_ZLIB) {
    // ISA-L can stop and resume, as zlib can, at more than twice the speed.
    zlib_ = std::make_unique<inflate_state>();
    isal_inflate_init(zlib_.get());
    zlib_->crc_flag = ISAL_ZLIB;
  } else if (header.ch_type == kElfCompressZstd) {
    zstd_.reset(ZSTD_createDCtx());
  }
  const bool plausible = header.ch_size <= std::min(kMaxSectionSize, input_.size() * kMaxExpansion) &&
                         input_.size() <= kMaxSectionSize;
  void* memory = (zlib_ || zstd_) && plausible ? mmap(nullptr, header.ch_size, PROT_READ | PROT_WRITE,
                                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                                               : MAP_FAILED;
  damaged_ = memory == MAP_FAILED;
  if (damaged_) {
    note_if_shortage(errno);
    return;
  }
  data_ = static_cast<char*>(memory);
  size_ = header.ch_size;
}

CompressedSection::~CompressedSection() {
  if (data_ != nullptr) munmap(data_, size_);
}

void CompressedSection::inflate_to(uint64_t size) {
  if (damaged_ || std::min(size, size_) <= inflated_) return;
  const size_t end = std::min(size_, std::max(size, inflated_ + kMinInflationStep));
  damaged_ = !(zlib_ ? inflate_zlib(end) : inflate_zstd(end));
  inflated_ = end;
  if (inflated_ == size_) {
    zlib_.reset();
    zstd_.reset();
  }
}

bool CompressedSection::inflate_zlib(size_t end) {
  zlib_->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input_.data()));
  zlib_->avail_in = static_cast<uint32_t>(input_.size());
  zlib_->next_out = reinterpret_cast<uint8_t*>(data_ + inflated_);
  zlib_->avail_out = static_cast<uint32_t>(end - inflated_);
  // After an error, its counts mean nothing.
  if (isal_inflate(zlib_.get()) != ISAL_DECOMP_OK) return false;
  input_.remove_prefix(input_.size() - zlib_->avail_in);
  return zlib_->avail_out == 0;
}

bool CompressedSection::inflate_zstd(size_t end) {
  ZSTD_inBuffer in{input_.data(), input_.size(), 0};
  ZSTD_outBuffer out{data_, end, inflated_};
  while (out.pos < end) {
    const size_t before = in.pos + out.pos;
    if (ZSTD_isError(ZSTD_decompressStream(zstd_.get(), &out, &in)) != 0) return false;
    if (in.pos + out.pos == before) return false;
  }
  input_.remove_prefix(in.pos);
  return true;
}

}  // namespace prof::elf
