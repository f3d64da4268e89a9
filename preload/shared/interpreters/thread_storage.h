// Finds a thread's own variables, where interpreters keep their state, without calling libc.
#pragma once

#include <cstdint>

#include "preload/shared/interpreters/program_memory.h"
#include "preload/shared/thread_data.h"

namespace prof::shared {

// The thread's block of a module's thread-local variables. Not an address until the thread has used one.
inline uint64_t find_tls_block(ProgramMemory& memory, const ThreadIdentity& thread, uint64_t module) {
  return memory.word(memory.word(thread.dtv_pointer) + module * (thread.is_musl != 0 ? 8 : 16));
}

// The values of a thread's pthread keys. No libc says where they are, but the value of ours shows it.
class KeyValues {
 public:
  KeyValues(ProgramMemory& memory, const ThreadIdentity& thread) : memory_(memory), thread_(thread) {}

  // The address of the first value that meets the condition, or 0. `own` remembers where ours is.
  template <class Condition>
  uint64_t find(uint64_t& own, Condition condition) {
    if (own == 0) own = find_own();
    if (own == 0) return 0;
    const auto find_in = [&](uint64_t first, uint64_t count, uint64_t stride) -> uint64_t {
      for (uint64_t at = first; at < first + count * stride; at += stride) {
        const uint64_t value = at != own ? memory_.word(at) : 0;
        if (value != 0 && condition(value)) return at;
      }
      return 0;
    };
    if (thread_.is_musl != 0) return find_in(own - thread_.key * kWord, kMuslKeys, kWord);
    // In glibc a sequence number precedes each value. After the first block come pointers to all the blocks.
    const uint64_t blocks = own + (kGlibcBlockKeys - 1 - thread_.key) * 2 * kWord + kWord;
    uint64_t found = 0;
    for (uint64_t index = 0; index < kGlibcBlocks && found == 0; ++index) {
      const uint64_t block = memory_.word(blocks + index * kWord);
      if (block != 0) found = find_in(block + kWord, kGlibcBlockKeys, 2 * kWord);
    }
    return found;
  }

 private:
  static constexpr uint64_t kWord = sizeof(uint64_t);
  static constexpr uint64_t kGlibcBlockKeys = 32;
  static constexpr uint64_t kGlibcBlocks = 32;
  static constexpr uint64_t kGlibcDescriptorBytes = 2304;
  static constexpr uint64_t kMuslKeys = 128;
  static constexpr uint64_t kMuslDescriptorBytes = 256;

  // glibc keeps the first values in the thread's descriptor, and musl a pointer to them.
  uint64_t find_own() {
    const bool is_musl = thread_.is_musl != 0;
    for (uint64_t offset = 0; offset < (is_musl ? kMuslDescriptorBytes : kGlibcDescriptorBytes);
         offset += kWord) {
      const uint64_t at =
          is_musl ? memory_.word(thread_.self + offset) + thread_.key * kWord : thread_.self + offset;
      if (memory_.word(at) == thread_.key_value) return at;
    }
    return 0;
  }

  ProgramMemory& memory_;
  const ThreadIdentity& thread_;
};

}  // namespace prof::shared
