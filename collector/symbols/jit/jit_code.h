#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <unordered_map>

namespace prof::symbols {

// A piece of generated code, as its runtime described it.
struct JitSymbol {
  uint64_t start = 0;
  uint64_t size = 0;
  std::string name;
  int64_t since_ns = 0;          // on CLOCK_MONOTONIC
  bool timed = false;            // if not, since_ns is only the last time at which it had not been described
  size_t order = 0;              // set by JitCode
  mutable bool sampled = false;  // such a symbol is the last to go when there are too many
};

// The symbols from a process's perf map and jitdump. Neither file tells of code that is unloaded.
class JitCode {
 public:
  static constexpr size_t kMaxSymbols = 2'000'000;  // about 400 MB
  static constexpr size_t kMaxNameSize = 1024;

  explicit JitCode(size_t limit = kMaxSymbols) : limit_(limit) {}

  // Ignores a symbol that is empty, wraps around, or is far past the limit, and shortens a long name.
  void add(JitSymbol symbol);

  // Drops the symbols that no sample from `horizon_ns` on can have: those that newer ones had covered by
  // then, and older ones that are `unmapped`. If it is still nearly full, it drops the oldest of the rest.
  // Pointers to symbols, and their order numbers, do not last beyond it.
  void prune(int64_t horizon_ns, const std::function<bool(const JitSymbol&)>& unmapped);
  bool is_full() const { return size() >= limit_; }
  bool has_overflowed() const { return has_overflowed_; }  // a symbol was lost to the limit

  // The newest symbol at the address that is not newer than the time. Failing that, the oldest untimed one,
  // since a map may be written long after the code ran. Null if there is none.
  const JitSymbol* find(uint64_t address, int64_t time_ns) const;

  // In the order added.
  size_t size() const { return entries_.size(); }
  const JitSymbol& operator[](size_t index) const { return entries_[index].symbol; }

 private:
  struct Entry {
    JitSymbol symbol;
    const Entry* older = nullptr;  // in the same bucket
  };

  size_t limit_;
  bool has_overflowed_ = false;
  // A symbol of at most 2^n bytes is filed under the block of 2^n bytes where it starts, so that each size
  // class has only two buckets to search.
  std::deque<Entry> entries_;
  std::unordered_map<uint64_t, const Entry*> buckets_;
  uint64_t size_classes_ = 0;  // bit n is set if the class 2^n is in use
};

}  // namespace prof::symbols
