#pragma once

#include <memory>
#include <string_view>

struct inflate_state;
struct ZSTD_DCtx_s;

namespace prof::elf {

// A compressed ELF section, zlib or zstd, that is inflated only as far as it is needed. The part not yet
// inflated reads as zeros and takes no memory.
class CompressedSection {
 public:
  // `stored` starts with ELF's compression header or that of a .zdebug section, and must outlive the
  // object. If it is not understood, the section is empty.
  explicit CompressedSection(std::string_view stored);
  CompressedSection(const CompressedSection&) = delete;
  CompressedSection& operator=(const CompressedSection&) = delete;
  ~CompressedSection();

  char* data() const { return data_; }
  size_t size() const { return size_; }

  // Makes at least the first `size` bytes valid, unless the stream is damaged.
  void inflate_to(uint64_t size);
  bool damaged() const { return damaged_; }

 private:
  bool inflate_zlib(size_t end);
  bool inflate_zstd(size_t end);

  std::string_view input_;
  char* data_ = nullptr;
  size_t size_ = 0;
  size_t inflated_ = 0;
  bool damaged_ = false;
  std::unique_ptr<inflate_state> zlib_;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> zstd_;
};

}  // namespace prof::elf
