#include "preload/process/labels.h"

#include <cstddef>

#include "preload/handler/state.h"
#include "preload/handler/system_call.h"
#include "preload/process/text_chunk.h"
#include "preload/process/threads.h"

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

// False if the text was cut.
template <size_t kSize>
bool copy_text(char (&out)[kSize], const char* text) {
  static_assert(kSize % TextChunk::kBytes == 0);
  for (size_t at = 0; at < kSize; at += TextChunk::kBytes) {
    const TextChunk chunk = TextChunk::of_string(text + at);
    chunk.store(out + at);
    if (chunk.holds_end()) return true;
  }
  out[kSize - 1] = '\0';
  return false;
}

struct Key {
  static_assert(sizeof(Label::key) == 2 * TextChunk::kBytes);

  Key() = default;  // that of a free entry
  explicit Key(const char* key) : head(TextChunk::of_string(key)) {
    if (head.holds_end()) return;
    tail = TextChunk::of_string(key + TextChunk::kBytes);
    whole = tail.holds_end();
    tail = tail.first(TextChunk::kBytes - 1);
  }

  bool matches(const Label& label) const {
    return head == TextChunk::load(label.key) && tail == TextChunk::load(label.key + TextChunk::kBytes);
  }
  void store(Label& label) const {
    head.store(label.key);
    tail.store(label.key + TextChunk::kBytes);
  }

  TextChunk head;
  TextChunk tail;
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
  if (entry == nullptr) return count(g_process.region->labels_dropped);

  const uint64_t version = entry->version.load(std::memory_order_relaxed) + 1;
  // Pairs with the reader's fence: whoever sees these writes also sees the previous update's version.
  std::atomic_thread_fence(std::memory_order_release);
  Label& idle = entry->buffers[version & 1];
  (removing ? Key() : key).store(idle);
  const bool whole_value = copy_text(idle.value, removing ? "" : value);
  entry->version.store(version, std::memory_order_release);
  if (!key.whole || !whole_value) count(g_process.region->labels_cut);
}

}  // namespace

[[gnu::flatten]] void set_thread_label(const char* key, const char* value) {
  if (ThreadState* thread = t_thread) set_label(thread->data.labels, key, value);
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
      thread != nullptr && key != nullptr ? find_entry(thread->data.labels, Key(key)) : nullptr;
  return entry != nullptr ? current(*entry).value : "";
}

void unlock_process_labels() { g_process_labels_locked.store(false, std::memory_order_release); }

}  // namespace prof
