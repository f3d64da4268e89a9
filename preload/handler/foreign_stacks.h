// Copies of stacks that are not the thread's own. Code that moves to another stack keeps a link to the one
// before, in a register that calls preserve or beside a return address. The handler cannot unwind, so it
// follows each word that looks like such a link. A wrong one costs only time: the unwinder never goes there.
#pragma once

#include <cstdint>
#include <span>

#include "preload/handler/state.h"
#include "preload/shared/records.h"

namespace prof {

// How much to copy of each stack.
struct ForeignExtent {
  uint64_t bytes = 0;
  bool grows = false;  // and as much again, for as long as the copy ends among return addresses
};

// Writes the foreign part of a sample record. It uses the thread's scratch memory while it lives.
class ForeignStacks {
 public:
  ForeignStacks(const StackMirror& own, const shared::SampleRecord& record, std::span<char> out);

  void copy_from(uint64_t sp, ForeignExtent extent);

  // Copies the stacks to which the registers lead, and those copied so far, and so on.
  void follow_links(ForeignExtent extent);
  // The same for one step, from the part of the thread's own stack that the mirror has just been given.
  void follow_links_from_own_stack(ForeignExtent extent);

  // The lowest address in the thread's own stack to which the registers or the copies may lead back, or the
  // stack's top.
  uint64_t way_back() const;

  uint32_t size() const { return static_cast<uint32_t>(used_); }

 private:
  using Words = std::span<const uint64_t>;
  struct Copy {
    uint64_t start;
    uint64_t end;
    char* bytes;

    Words words() const { return {reinterpret_cast<const uint64_t*>(bytes), (end - start) / 8}; }
  };
  struct Candidates;

  uint64_t room() const;
  char* place_for(uint64_t start) const;
  void add(uint64_t start, uint64_t size);  // once the bytes are in their place
  void copy_by_guess(uint64_t start, ForeignExtent extent);
  void copy_linked_stack(uint64_t link, ForeignExtent extent);
  bool ends_among_return_addresses() const;  // the last copy
  bool may_be_link(uint64_t word) const;
  void follow(Words words, bool with_registers, ForeignExtent extent);

  const StackMirror& own_;
  const shared::SampleRecord& record_;
  std::span<char> out_;
  uint64_t used_ = 0;
  Copy* copies_;
  uint32_t count_ = 0;
};

}  // namespace prof
