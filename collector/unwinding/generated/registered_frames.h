#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collector/elf/call_frames.h"
#include "collector/unwinding/dwarf_expression.h"
#include "collector/unwinding/frame_rule.h"

namespace prof::unwinding {

// Call frame information that a process has made for some of its generated code.
class FrameTable {
 public:
  // The bytes of .eh_frame entries, and the address from which their relative pointers count.
  static std::shared_ptr<FrameTable> of_eh_frame(std::string_view bytes, uint64_t address);
  // For the code in the file's executable sections.
  static std::shared_ptr<FrameTable> of_debug_frame(std::unique_ptr<elf::ElfFile> file);

  // Where the entries say that they apply, in address order. The table may have been given for other code.
  const std::vector<elf::ElfRange>& ranges() const { return ranges_; }
  void move_by(uint64_t distance);

  // A walk holds this while it uses the next two, because a fork shares its parent's tables.
  std::mutex& mutex() { return mutex_; }
  FrameRule rule_at(uint64_t address);
  const ExpressionRule& expressions_of(const FrameRule& rule) const { return expressions_[rule.cfa_offset]; }
  size_t size_in_bytes() const { return file_->image().size(); }

 private:
  std::mutex mutex_;
  std::unique_ptr<elf::ElfFile> file_;
  std::shared_ptr<Dwarf_CFI> frames_;  // .eh_frame is opened on first use
  std::vector<elf::ElfRange> ranges_;
  uint64_t bias_ = 0;
  std::unordered_map<uint64_t, FrameRule> rules_;
  std::vector<ExpressionRule> expressions_;
};

// Which table covers an address at a given time. A copy shares the tables.
class RegisteredFrames {
 public:
  // `key` is any number by which to withdraw it, or 0. At 64 MB of tables, those without a key that were
  // longest unused make room. Failing that, further ones are ignored.
  void add(const std::shared_ptr<FrameTable>& table, uint64_t key, int64_t since_ns);
  void withdraw(uint64_t key, int64_t time_ns);
  // Other code has taken this place.
  void withdraw(elf::ElfRange range, int64_t time_ns);
  void forget_withdrawn_before(int64_t time_ns);

  // Null if there is none.
  FrameTable* find(uint64_t address, int64_t time_ns) const;

 private:
  struct Entry {
    uint64_t end = 0;
    int64_t since_ns = 0;
    int64_t until_ns = INT64_MAX;
    std::shared_ptr<FrameTable> table;
    mutable uint64_t last_use = 0;  // in additions_
  };
  struct Use {
    size_t entries = 0;
    uint64_t key = 0;
  };

  void make_room(int64_t time_ns);
  void retire(std::map<uint64_t, Entry>::iterator entry, int64_t time_ns);

  std::map<uint64_t, Entry> entries_;                  // by start; none overlap
  std::vector<std::pair<uint64_t, Entry>> withdrawn_;  // for the samples from before
  std::unordered_map<uint64_t, std::shared_ptr<FrameTable>> by_key_;
  std::unordered_map<const FrameTable*, Use> uses_;
  size_t bytes_ = 0;
  uint64_t additions_ = 0;
  uint64_t next_search_for_room_ = 0;  // in additions_
};

}  // namespace prof::unwinding
