#include "preload/process/labels.h"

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

bool has_key(const Label& label, const char* key) {
  for (size_t i = 0; i + 1 < sizeof label.key; ++i) {
    if (label.key[i] != key[i]) return false;
    if (key[i] == '\0') break;
  }
  return true;
}

LabelEntry* find_entry(LabelTable& table, const char* key) {
  const uint32_t size = table.size.load(std::memory_order_relaxed);
  for (uint32_t i = 0; i < size; ++i) {
    if (has_key(current(table.entries[i]), key)) return &table.entries[i];
  }
  return nullptr;
}

LabelEntry* find_free_entry(LabelTable& table) {
  if (LabelEntry* entry = find_entry(table, "")) return entry;
  const uint32_t size = table.size.load(std::memory_order_relaxed);
  if (size == shared::kMaxLabels) return nullptr;
  table.size.store(size + 1, std::memory_order_release);
  return &table.entries[size];
}

// False if the text was cut.
template <size_t kSize>
bool copy_text(char (&out)[kSize], const char* text) {
  size_t i = 0;
  for (; i + 1 < kSize && text[i] != '\0'; ++i) out[i] = text[i];
  out[i] = '\0';
  return text[i] == '\0';
}

void set_label(LabelTable& table, const char* key, const char* value) {
  if (key == nullptr || *key == '\0') return;
  const bool removing = value == nullptr || *value == '\0';
  LabelEntry* entry = find_entry(table, key);
  if (entry == nullptr && removing) return;
  if (entry == nullptr) entry = find_free_entry(table);
  if (entry == nullptr) return count(g_process.arena->labels_dropped);

  const uint64_t version = entry->version.load(std::memory_order_relaxed) + 1;
  // Pairs with the reader's fence: whoever sees these writes also sees the previous update's version.
  std::atomic_thread_fence(std::memory_order_release);
  Label& idle = entry->buffers[version & 1];
  const bool whole_key = copy_text(idle.key, removing ? "" : key);
  const bool whole_value = copy_text(idle.value, removing ? "" : value);
  entry->version.store(version, std::memory_order_release);
  if (!whole_key || !whole_value) count(g_process.arena->labels_cut);
}

}  // namespace

void set_thread_label(const char* key, const char* value) {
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
  const LabelEntry* entry = thread != nullptr && key != nullptr ? find_entry(thread->labels, key) : nullptr;
  return entry != nullptr ? current(*entry).value : "";
}

void unlock_process_labels() { g_process_labels_locked.store(false, std::memory_order_release); }

}  // namespace prof
