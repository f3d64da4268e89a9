#include "preload/process/labels.h"

#include <bit>
#include <cstddef>

#include "preload/handler/state.h"
#include "preload/handler/system_call.h"

namespace prof {
namespace {

using shared::Label;
using shared::LabelEntry;
using shared::LabelTable;

// Between writers only; the handler never takes it. Its release pairs with the next writer's acquire.
std::atomic<bool> g_process_labels_locked;

const Label& current(const LabelEntry& entry) {
  return entry.buffers[entry.version.load(std::memory_order_relaxed) & 1];
}

// A label's text, padded with zeros to whole words, so that it is copied and compared a word at a time.
constexpr size_t kWordBytes = sizeof(uint64_t);
constexpr size_t kKeyWords = sizeof(Label::key) / kWordBytes;

[[gnu::noinline, gnu::cold]] uint64_t read_word_by_bytes(const char* text) {
  uint64_t word = 0;
  for (size_t i = 0; i < kWordBytes && text[i] != '\0'; ++i)
    word |= uint64_t{static_cast<uint8_t>(text[i])} << 8 * i;
  return word;
}

// The next word of a string, with zeros after its end. Reading past the end is safe within a page.
uint64_t read_word(const char* text) {
  if (address_of(text) % shared::kPageBytes > shared::kPageBytes - kWordBytes)
    return read_word_by_bytes(text);
  uint64_t word = 0;
  __builtin_memcpy(&word, text, sizeof word);
  const uint64_t zeros = (word - 0x0101010101010101) & ~word & 0x8080808080808080;
  return word & (zeros ^ (zeros - 1));
}

// False if the text was cut.
template <size_t kSize>
bool copy_text(char (&out)[kSize], const char* text) {
  static_assert(std::endian::native == std::endian::little);
#pragma GCC unroll 4
  for (size_t at = 0; at < kSize; at += kWordBytes) {
    const uint64_t word = read_word(text + at);
    const bool last = word >> 56 == 0;
    const uint64_t kept = at + kWordBytes < kSize ? word : word << 8 >> 8;
    __builtin_memcpy(out + at, &kept, sizeof kept);
    if (last) return true;
  }
  return false;
}

struct Key {
  Key() = default;  // that of a free entry
  explicit Key(const char* key) : whole(copy_text(text, key)) {}

  bool matches(const Label& label) const {
    uint64_t difference = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < kKeyWords; ++i) {
      difference |=
          reinterpret_cast<const uint64_t*>(text)[i] ^ reinterpret_cast<const uint64_t*>(label.key)[i];
    }
    return difference == 0;
  }

  alignas(uint64_t) char text[sizeof(Label::key)] = {};
  bool whole = true;
};

LabelEntry* find_entry(LabelTable& table, const Key& key) {
  const uint32_t size = table.size.load(std::memory_order_relaxed);
  for (uint32_t i = 0; i < size; ++i) {
    if (key.matches(current(table.entries[i]))) return &table.entries[i];
  }
  return nullptr;
}

[[gnu::noinline]] LabelEntry* find_free_entry(LabelTable& table) {
  if (LabelEntry* entry = find_entry(table, Key())) return entry;
  const uint32_t size = table.size.load(std::memory_order_relaxed);
  if (size == shared::kMaxLabels) return nullptr;
  table.size.store(size + 1, std::memory_order_release);
  return &table.entries[size];
}

void set_label(LabelTable& table, const char* name, const char* value) {
  if (name == nullptr || *name == '\0') return;
  const Key key(name);
  const bool removing = value == nullptr || *value == '\0';
  LabelEntry* entry = find_entry(table, key);
  if (entry == nullptr && removing) return;
  if (entry == nullptr) entry = find_free_entry(table);
  if (entry == nullptr) return count(g_process.arena->labels_dropped);

  const uint64_t version = entry->version.load(std::memory_order_relaxed) + 1;
  // Pairs with the reader's fence: whoever sees these writes also sees the previous update's version.
  std::atomic_thread_fence(std::memory_order_release);
  Label& idle = entry->buffers[version & 1];
#pragma GCC unroll 4
  for (size_t i = 0; i < kKeyWords; ++i) {
    reinterpret_cast<uint64_t*>(idle.key)[i] = removing ? 0 : reinterpret_cast<const uint64_t*>(key.text)[i];
  }
  idle.value[0] = '\0';
  const bool whole_value = removing || copy_text(idle.value, value);
  entry->version.store(version, std::memory_order_release);
  if (!key.whole || !whole_value) count(g_process.arena->labels_cut);
}

}  // namespace

[[gnu::flatten]] void set_thread_label(const char* key, const char* value) {
  if (ThreadState* thread = t_thread) set_label(thread->labels, key, value);
}

void set_process_label(const char* key, const char* value) {
  if (!is_active()) return;
  while (g_process_labels_locked.exchange(true, std::memory_order_acquire)) sys(SYS_sched_yield);
  set_label(g_process.labels, key, value);
  unlock_process_labels();
}

const char* thread_label(const char* key) {
  ThreadState* thread = t_thread;
  const LabelEntry* entry =
      thread != nullptr && key != nullptr ? find_entry(thread->labels, Key(key)) : nullptr;
  return entry != nullptr ? current(*entry).value : "";
}

void unlock_process_labels() { g_process_labels_locked.store(false, std::memory_order_release); }

}  // namespace prof
