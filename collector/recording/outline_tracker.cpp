#include "collector/recording/outline_tracker.h"

#include <algorithm>
#include <utility>

#include "collector/base/clock.h"

namespace prof::recording {
namespace {

using shared::OutlineWord;

// The handler compares a smaller stack in a few microseconds.
constexpr uint64_t kBytesWorthAnOutline = 48 << 10;
// The handler reads a run of words in the time that it compares 64 bytes.
constexpr uint64_t kLeastBytesPerRun = 96;
// The pause between two outlines. Making one takes about a hundredth of it.
constexpr int64_t kPauseNsPerFrame = 10'000;
constexpr int64_t kLeastPauseNs = 20 * kMillisecondNs;
constexpr int64_t kLongestPauseNs = 3600 * kSecondNs;

bool find_word(std::span<const OutlineWord> words, uint64_t address, uint64_t& value) {
  const auto found = std::ranges::lower_bound(words, address, std::greater(), &OutlineWord::address);
  if (found == words.end() || found->address != address) return false;
  value = found->value;
  return true;
}

// Empty if the walk differs from `calls`.
std::vector<OutlineWord> words_read(unwinding::Unwinder& unwinder, const unwinding::AddressSpace& space,
                                    const unwinding::Snapshot& snapshot,
                                    const unwinding::UnwindOptions& options,
                                    const unwinding::CallStack& calls) {
  std::vector<OutlineWord> words;
  unwinding::Snapshot watched = snapshot;
  watched.exact_until = {0};
  watched.read_outer = [&](uint64_t address, uint64_t& word) {
    if (!snapshot.read(address, word)) return false;
    words.push_back({address, word});
    return true;
  };
  unwinding::CallStack again;
  unwinder.unwind(space, watched, options, again);
  if (again.truncation != unwinding::Truncation::none || again.frames.front() != calls.frames.front())
    return {};
  std::ranges::sort(words, std::greater(), &OutlineWord::address);
  const auto same = [](const OutlineWord& one, const OutlineWord& other) {
    return one.address == other.address;
  };
  words.erase(std::unique(words.begin(), words.end(), same), words.end());
  return words;
}

bool saves_time(std::span<const OutlineWord> words) {
  uint64_t runs = 0;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i == 0 || words[i].address + sizeof(uint64_t) != words[i - 1].address) ++runs;
  }
  return runs != 0 && words.front().address - words.back().address >= runs * kLeastBytesPerRun;
}

}  // namespace

void OutlineTracker::apply(const shared::SampleRecord& record, unwinding::Snapshot& snapshot) {
  const uint64_t from = record.outline_from < snapshot.stack.end() ? record.outline_from : 0;
  // Below the higher boundary, a word may have been known by other means in the last sample, or not at all.
  uint64_t changed_until = from == outline_from_ ? 0 : std::max(from, outline_from_);
  const bool same_words = from != 0 && outline_from_ != 0 && record.outline_generation == seen_generation_;
  if (!same_words && (from != 0 || outline_from_ != 0)) changed_until = snapshot.stack.end();
  snapshot.unchanged_from = {std::max(snapshot.unchanged_from.value, changed_until)};
  outline_from_ = from;
  seen_generation_ = record.outline_generation;
  if (from == 0) return;

  std::span<const OutlineWord> words;
  if (seen_generation_ == generation_) words = words_;
  if (seen_generation_ + 1 == generation_) words = previous_words_;
  snapshot.exact_until = {from};
  snapshot.read_outer = [words](uint64_t address, uint64_t& word) { return find_word(words, address, word); };
}

bool OutlineTracker::review(unwinding::Unwinder& unwinder, const unwinding::AddressSpace& space,
                            const unwinding::Snapshot& snapshot, const unwinding::UnwindOptions& options,
                            const unwinding::CallStack& calls, int64_t time_ns) {
  if (seen_generation_ != generation_) return false;
  if (snapshot.stack.holds(calls.lacked_address.value) && calls.truncation != unwinding::Truncation::none) {
    // The outline matched the words of frames that had returned. That is likely to recur, so withdraw it for
    // ever longer.
    pause_after_failure_ns_ = std::clamp(8 * pause_after_failure_ns_, 8 * kSecondNs, kLongestPauseNs);
    next_attempt_ns_ = time_ns + pause_after_failure_ns_;
    replace({});
    return true;
  }
  const uint64_t compared =
      (outline_from_ != 0 ? outline_from_ : snapshot.stack.end()) - snapshot.stack.start.value;
  if (compared < kBytesWorthAnOutline || time_ns < next_attempt_ns_ ||
      calls.truncation != unwinding::Truncation::none || !snapshot.foreign_stacks.empty()) {
    return false;
  }
  next_attempt_ns_ = time_ns + kLeastPauseNs + std::ssize(calls.frames) * kPauseNsPerFrame;
  Words words = words_read(unwinder, space, snapshot, options, calls);
  if (!saves_time(words)) {
    next_attempt_ns_ += kSecondNs;
    if (words_.empty()) return false;
    words.clear();
  }
  replace(std::move(words));
  return true;
}

void OutlineTracker::replace(Words words) {
  previous_words_ = std::exchange(words_, std::move(words));
  ++generation_;
}

}  // namespace prof::recording
