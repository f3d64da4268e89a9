// Records in the calling thread's event ring. A thread without one writes nothing.
#pragma once

#include <cstdint>

#include "preload/handler/state.h"
#include "preload/handler/system_call.h"
#include "preload/process/text.h"
#include "preload/process/threads.h"
#include "preload/shared/records.h"

namespace prof {

// Room for one event, which is published when this goes out of scope.
class EventSpace {
 public:
  EventSpace(shared::RecordType type, uint64_t size)
      : thread_(t_thread), type_(type), size_(round_up(size, shared::kRecordAlignment)) {
    if (thread_ == nullptr || thread_->slot == nullptr) return;
    // A signal handler of the program's may have interrupted another event.
    if (!thread_->writing_event) {
      set_writing(true);
      const auto space = thread_->events.reserve(size_);
      if (space.size >= size_) data_ = space.data;
      slot_ = thread_->slot;
      if (data_ == nullptr) set_writing(false);
    }
    if (data_ == nullptr) count(thread_->slot->lost_events);
  }
  EventSpace(const EventSpace&) = delete;
  EventSpace& operator=(const EventSpace&) = delete;
  ~EventSpace() {
    if (data_ == nullptr) return;
    // The slot changes if such a handler forks.
    if (slot_ == thread_->slot) thread_->events.commit(static_cast<uint32_t>(type_), size_);
    set_writing(false);
  }

  char* data() const { return data_; }  // null if there is no room

 private:
  void set_writing(bool writing) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread_->writing_event = writing;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  ThreadState* thread_;
  shared::ThreadSlot* slot_ = nullptr;
  shared::RecordType type_;
  uint64_t size_;
  char* data_ = nullptr;
};

// The record, then the text and a NUL.
template <class Record>
bool write_event(shared::RecordType type, const Record& record, Slice text = {}) {
  const EventSpace space(type, sizeof record + text.size + 1);
  if (space.data() == nullptr) return false;
  *reinterpret_cast<Record*>(space.data()) = record;
  TextBuilder(space.data() + sizeof record, text.size + 1).add(text);
  return true;
}

}  // namespace prof
