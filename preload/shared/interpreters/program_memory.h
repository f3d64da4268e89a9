// Reads an interpreter's structures through the kernel, so that no address can make it fault.
//
// A system call costs as much as fifty more pieces in it. So a walk begins by fetching anew, in one call, the
// lines that the last walk used. Nothing that it gives is older than begin().
#pragma once

#include <sys/uio.h>

#include <cstdint>

#include "preload/shared/cpu.h"

namespace prof::shared {

// Copies the pieces to `out`, one after the other, up to the first unreadable page. Gives the bytes copied.
using Gather = uint64_t (*)(void* context, iovec out, const iovec* pieces, uint32_t count);

// All zeros is a valid state.
class ProgramMemory {
 public:
  void begin(Gather gather, void* context) {
    gather_ = gather;
    context_ = context;
    const uint32_t known = count_;
    forget();
    for (uint32_t line = 0; line < known; ++line) {
      if (states_[line] == State::used) add(addresses_[line]);
    }
  }

  void forget() {
    __builtin_memset(buckets_, 0, sizeof buckets_);
    count_ = fetched_ = 0;
    last_address_ = 0;
  }

  // Begins a series of reads that is checked only at its end. One that fails gives 0, so those that depend on
  // it fail too. With Wait::no, a read fails if it needs a system call, and the next fetch() serves it.
  enum class Wait : bool { no, yes };
  void attempt(Wait wait = Wait::yes) {
    waits_ = wait == Wait::yes;
    failed_ = missed_ = false;
  }
  bool failed() const { return failed_; }
  bool missed() const { return missed_; }
  void require(bool condition) { failed_ = failed_ || !condition; }

  template <class Value>
  Value read(uint64_t address) {
    Value value{};
    require(address % sizeof value == 0);
    const char* byte = address % sizeof value == 0 ? find(address) : nullptr;
    if (byte != nullptr) __builtin_memcpy(&value, byte, sizeof value);
    return value;
  }
  uint64_t word(uint64_t address) { return read<uint64_t>(address); }

  // Calls visit(bytes, size) with each readable piece of the range. It may load a few words beyond a piece.
  template <class Visit>
  void scan(uint64_t address, uint64_t size, Visit visit) {
    while (size != 0) {
      const uint64_t in_line = kLineBytes - address % kLineBytes;
      const uint64_t part = size < in_line ? size : in_line;
      const char* bytes = find(address);
      if (bytes == nullptr && !missed_) return;
      if (bytes != nullptr) visit(bytes, part);
      address += part;
      size -= part;
    }
  }

  [[gnu::noinline]] void fetch() {
    while (fetched_ < count_) {
      uint32_t piece_count = 0;
      uint32_t end = fetched_;
      for (; end < count_ && piece_count < kMostPieces; ++end) {
        if (piece_count == 0 || addresses_[end] != addresses_[end - 1] + kLineBytes)
          pieces_[piece_count++] = {reinterpret_cast<void*>(addresses_[end]), 0};  // NOLINT(*-int-to-ptr)
        pieces_[piece_count - 1].iov_len += kLineBytes;
      }
      const uint64_t size =
          gather_(context_, {bytes_[fetched_], (end - fetched_) * kLineBytes}, pieces_, piece_count);
      for (uint64_t lines = size / kLineBytes; lines != 0; --lines) states_[fetched_++] = State::unused;
      const uint64_t page = fetched_ < end ? addresses_[fetched_] / kMinPageBytes : 0;
      while (fetched_ < count_ && addresses_[fetched_] / kMinPageBytes == page)
        states_[fetched_++] = State::unreadable;
    }
  }

 private:
  static constexpr uint64_t kLineBytes = 128;
  static constexpr uint32_t kLines = 1024;
  static constexpr unsigned kBucketBits = 11;
  static constexpr uint32_t kMostPieces = 256;
  // A read that has to wait also fetches what lies around it, and more if it seems to run along an array.
  static constexpr uint64_t kWindowBytes = 512;
  static constexpr uint64_t kWideWindowBytes = 2048;

  enum class State : uint8_t { wanted, unreadable, unused, used };

  const char* find(uint64_t address) {
    const uint64_t offset = address % kLineBytes;
    if (address - offset == last_address_ && last_address_ != 0) return bytes_[last_line_] + offset;
    const char* line = find_line(address - offset);
    require(line != nullptr);
    return line != nullptr ? line + offset : nullptr;
  }

  [[gnu::noinline]] const char* find_line(uint64_t address) {
    if (address < kMinPageBytes || address >> 56 != 0) return nullptr;
    // Lines are mostly read in the order in which they were first wanted.
    uint32_t line = last_line_ + 1;
    if (line >= count_ || addresses_[line] != address) {
      if (bucket_for(address) == 0) want(address);
      line = bucket_for(address) - 1;
    }
    if (states_[line] == State::wanted && waits_) fetch();
    if (states_[line] == State::wanted) missed_ = true;
    if (states_[line] < State::unused) return nullptr;
    states_[line] = State::used;
    last_address_ = address;
    last_line_ = line;
    return bytes_[line];
  }

  void want(uint64_t address) {
    const bool is_near = address - last_wanted_ + kMinPageBytes < 2 * kMinPageBytes;
    const uint64_t window = !waits_ ? kLineBytes : is_near ? kWideWindowBytes : kWindowBytes;
    last_wanted_ = address;
    if (count_ + window / kLineBytes > kLines) forget();
    const uint64_t start = address / window * window;
    for (uint64_t line = start; line < start + window; line += kLineBytes) {
      if (bucket_for(line) == 0) add(line);
    }
  }

  void add(uint64_t address) {
    addresses_[count_] = address;
    states_[count_] = State::wanted;
    bucket_for(address) = static_cast<uint16_t>(++count_);
  }

  // It holds the line's number plus one, or 0.
  uint16_t& bucket_for(uint64_t address) {
    uint64_t index = address * 0x9e3779b97f4a7c15 >> (64 - kBucketBits);
    while (buckets_[index] != 0 && addresses_[buckets_[index] - 1] != address)
      index = (index + 1) % (1 << kBucketBits);
    return buckets_[index];
  }

  Gather gather_;
  void* context_;
  uint32_t count_;
  uint32_t fetched_;
  uint64_t last_address_;
  uint32_t last_line_;
  uint64_t last_wanted_;
  bool waits_;
  bool failed_;
  bool missed_;
  State states_[kLines];
  uint16_t buckets_[1 << kBucketBits];
  uint64_t addresses_[kLines];
  iovec pieces_[kMostPieces];
  alignas(64) char bytes_[kLines + 1][kLineBytes];
};

}  // namespace prof::shared
