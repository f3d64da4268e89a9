// The functions behind prof.h.
#include "preload/process/events.h"
#include "preload/process/labels.h"
#include "preload/process/next.h"
#include "preload/prof.h"

namespace prof {
namespace {

static_assert(sizeof(shared::Label::key) == PROF_MAX_KEY_LENGTH + 1);
static_assert(sizeof(shared::Label::value) == PROF_MAX_VALUE_LENGTH + 1);
static_assert(shared::kMaxLabels == PROF_MAX_LABELS);

void write_span(shared::SpanPhase phase, const char* name) {
  ThreadState* thread = t_thread;
  if (thread == nullptr) return;
  if (phase == shared::SpanPhase::end && thread->open_spans == 0) return;
  if (phase == shared::SpanPhase::end) --thread->open_spans;
  const shared::SpanRecord record = {{}, now_ns(), phase, thread->open_spans};
  if (phase == shared::SpanPhase::begin) ++thread->open_spans;

  Slice text = Slice::of(name != nullptr ? name : "");
  if (text.size > PROF_MAX_VALUE_LENGTH) {
    text.size = PROF_MAX_VALUE_LENGTH;
    count(g_process.region->labels_cut);
  }
  write_event(shared::RecordType::span, record, text);
}

}  // namespace
}  // namespace prof

PROF_EXPORT constinit const prof_api prof_api_v1 = {
    prof::set_thread_label,
    prof::set_process_label,
    prof::thread_label,
    [](const char* name) { prof::write_span(prof::shared::SpanPhase::begin, name); },
    [] { prof::write_span(prof::shared::SpanPhase::end, ""); },
    [](const char* name) { prof::write_span(prof::shared::SpanPhase::mark, name); },
    [](int paused) { prof::g_process.paused.store(paused != 0 ? 1 : 0, std::memory_order_relaxed); },
};
