#pragma once

#include <memory>
#include <string_view>

struct inflate_state;
struct ZSTD_DCtx_s;

namespace prof {

// A compressed ELF section, zlib or zstd, that is expanded only as far as it is needed. The part not yet
// expanded reads as zeros and takes no memory.
class LazySection {
 public:
  // `stored` starts with the compression header, and must outlive the object. If it is not understood,
  // the section is empty.
  explicit LazySection(std::string_view stored);
  LazySection(const LazySection&) = delete;
  LazySection& operator=(const LazySection&) = delete;
  ~LazySection();

  char* data() const { return data_; }
  size_t size() const { return size_; }

  // Makes at least the first `size` bytes valid, unless the stream is damaged.
  void expand_to(uint64_t size);
  bool damaged() const { return damaged_; }

 private:
  bool expand_zlib(size_t end);
  bool expand_zstd(size_t end);

  std::string_view input_;
  char* data_ = nullptr;
  size_t size_ = 0;
  size_t expanded_ = 0;
  bool damaged_ = false;
  std::unique_ptr<inflate_state> zlib_;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> zstd_;
};

}  // namespace prof
