// The kernel merges a signal into one of the same number that is pending for the thread, so a sample can
// swallow a SIGURG that is directed at it. pthread_kill and raise leave a note, by which the handler makes up
// for that. The notes are not thread-local because the receiver may be gone before the sender is done.
#pragma once

#include <atomic>
#include <cstdint>

namespace prof {

class DirectedSignal {
 public:
  explicit DirectedSignal(uint64_t receiver) : receiver_(receiver) {}  // a pthread_t

  void begin_sending() const { note().store(receiver_ | kBeingSent); }
  void end_sending(bool sent) const { replace(receiver_ | kBeingSent, sent ? receiver_ : 0); }

  bool is_owed() const { return note().load() == receiver_; }
  void settle() const {
    replace(receiver_ | kBeingSent, 0);
    replace(receiver_, 0);
  }

 private:
  static constexpr uint64_t kBeingSent = 1;   // descriptors are aligned
  static constexpr uint64_t kNoteCount = 61;  // a collision only loses a note

  std::atomic<uint64_t>& note() const { return notes_[(receiver_ >> 12) % kNoteCount]; }
  void replace(uint64_t expected, uint64_t value) const { note().compare_exchange_strong(expected, value); }

  static inline constinit std::atomic<uint64_t> notes_[kNoteCount]{};
  uint64_t receiver_;
};

}  // namespace prof
