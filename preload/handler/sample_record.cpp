#include "preload/handler/sample_record.h"

#include "preload/handler/interpreted_frames.h"
#include "preload/handler/label_copy.h"
#include "preload/handler/machine.h"
#include "preload/handler/stack_copy.h"
#include "preload/handler/stack_outline.h"

namespace prof {
namespace {

using shared::SampleRecord;
using shared::StackBlock;

constexpr uint64_t kFixedBytes = sizeof(SampleRecord) + sizeof(shared::Label) * 2 * shared::kMaxLabels;

uint64_t first_block(uint64_t sp) { return round_down(sp - kRedZoneBytes, shared::kBlockBytes); }

}  // namespace

CopyPlan::CopyPlan(ThreadState& thread, uint64_t sp)
    : on_own_stack(is_on_own_stack(thread.stack, sp)),
      own_bytes(thread.stack.extent.high - first_block(on_own_stack ? sp : thread.stack.deepest)) {
  const uint32_t flags = thread.slot->link_flags.load(std::memory_order_relaxed);
  const uint32_t asked = thread.slot->foreign_bytes.load(std::memory_order_relaxed);
  // Go's stacks lie side by side, and each has a root. It runs C and its own runtime on the thread's stack.
  const bool has_go = g_process.has_go.load(std::memory_order_relaxed);
  const bool has_own_links = has_go || (flags & shared::kLinksFromOwnStack) != 0;
  follows_own_links = on_own_stack && has_own_links;
  follows_links = !on_own_stack && ((flags & shared::kLinksFromForeignStack) != 0 ||
                                    (!has_go && (flags & shared::kNoLinksSoFar) == 0));
  first = linked = {asked == 0 ? shared::kDefaultForeignBytes : asked, follows_links};

  const uint64_t program_stack = address_of(thread.program_signal_stack.ss_sp);
  const AddressRange signal_stacks[] = {thread.signal_stack,
                                        {program_stack, program_stack + thread.program_signal_stack.ss_size}};
  for (const AddressRange& range : signal_stacks) {
    if (on_own_stack || !range.contains(sp)) continue;
    first = {range.high - sp + kRedZoneBytes + sizeof(uint64_t)};
    follows_links = true;
    follows_own_links = has_own_links;
  }
}

shared::RingWriter::Space begin_record(ThreadState& thread, const CopyPlan& plan, SampleKind kind,
                                       int64_t time_ns) {
  const uint64_t least = kind.has_stack() ? kFixedBytes + plan.least_foreign_bytes() : sizeof(SampleRecord);
  const uint64_t blocks = kind.has_stack() ? plan.own_bytes / shared::kBlockBytes : 0;
  const bool has_more = plan.follows_links || plan.follows_own_links || has_interpreters();
  const uint64_t more = kind.has_stack() && has_more ? CopyPlan::most_foreign_bytes() : 0;
  const auto space = thread.samples.reserve(least + more + blocks * sizeof(StackBlock));
  if (space.size < least) return {};
  *reinterpret_cast<SampleRecord*>(space.data) = {.time_ns = time_ns,
                                                  .image_start = thread.stack.extent.high,
                                                  .outline_from = thread.stack.extent.high,
                                                  .flags = kind.flags,
                                                  .cost_class = kind.cost_class};
  return space;
}

uint64_t fill_stack(ThreadState& thread, uint64_t sp, const CopyPlan& plan, shared::RingWriter::Space space) {
  auto& record = *reinterpret_cast<SampleRecord*>(space.data);
  auto* labels = reinterpret_cast<shared::Label*>(&record + 1);
  if (!copy_labels(g_process.labels, labels, record.label_count) ||
      !copy_labels(thread.data.labels, labels, record.label_count)) {
    return 0;
  }
  char* next = reinterpret_cast<char*>(labels + record.label_count);
  StackMirror& stack = thread.stack;
  const auto room = [&] { return static_cast<uint64_t>(space.data + space.size - next); };
  const auto foreign_stacks = [&] {
    const uint64_t most = CopyPlan::most_foreign_bytes();
    return ForeignStacks(stack, record, {next, room() < most ? room() : most});
  };
  if (!plan.on_own_stack) {
    if (is_too_deep(stack, sp)) record.flags |= shared::kTooDeep;
    ForeignStacks foreign = foreign_stacks();
    foreign.copy_from(sp, plan.first);
    if (plan.follows_links) foreign.follow_links(plan.linked);
    sp = foreign.way_back();
    next += record.foreign_bytes = foreign.size();
  }
  record.image_start = sp == stack.extent.high ? sp : first_block(sp);
  const Access access = choose_access(record.image_start, stack.extent.high, stack.scratch);
  if (plan.on_own_stack) check_outline(thread, access, record.image_start, record);
  if (!copy_changed_blocks(stack, access, reinterpret_cast<StackBlock*>(next), room() / sizeof(StackBlock),
                           record)) {
    record.flags |= shared::kBlocksOnly;
  }
  next += record.block_count * sizeof(StackBlock);
  if (plan.follows_own_links) {
    ForeignStacks foreign = foreign_stacks();
    foreign.follow_links_from_own_stack({plan.linked.bytes});
    next += record.linked_bytes = foreign.size();
  }
  if (has_interpreters() && (record.flags & shared::kBlocksOnly) == 0)
    next += record.interpreted_bytes = write_interpreted_frames(thread, {next, room()});
  return next - space.data;
}

}  // namespace prof
