// The wrappers of the allocator, whose usual case is a few instructions.
#include "preload/handler/state.h"
#include "preload/heap/allocator.h"
#include "preload/heap/live_blocks.h"
#include "preload/heap/sampling.h"
#include "preload/process/heap.h"
#include "preload/wrappers/versioned.h"

namespace prof::heap {
namespace {

// That calls none of the other functions, so a jump to it will do. Set before any countdown is.
bool g_has_libc_malloc;

// In this order the bytes count once, also if the allocator calls another of its functions.
[[gnu::noinline]] Word call_then_count(Word first, Word second, Word third, Call next, uint64_t countdown) {
  const Word result = next(first, second, third);
  t_heap.sampler.countdown = countdown;
  return result;
}

template <Function function>
[[gnu::always_inline]] inline Word wrap(Word first, Word second, Word third) {
  constexpr Shape kShape = kShapes[function];
  const Request request = request_of(kShape, first, second, third);
  if constexpr (kShape == Shape::frees) {
    const Call next = next_of(function);
    if (may_be_live(first) || next == nullptr) [[unlikely]]
      return free_slowly(first, second, third, function);
    return next(first, second, third);
  } else {
    constexpr bool kResizes =
        kShape == Shape::resizes || kShape == Shape::replaces || kShape == Shape::resizes_array;
    const uint64_t countdown = t_heap.sampler.countdown;
    const uint64_t bytes = ByteSampler::counted_bytes(request.size);
    if (bytes >= countdown || (kResizes && may_be_live(first))) [[unlikely]]
      return allocate_slowly(first, second, third, function);
    if (function != call_malloc || !g_has_libc_malloc)
      return call_then_count(first, second, third, next_of(function), countdown - bytes);
    t_heap.sampler.countdown = countdown - bytes;
    return next_of(function)(first, second, third);
  }
}

#define PROF_HEAP_WRAPPER(name, shape) \
  [](Word first, Word second, Word third) { return wrap<call_##name>(first, second, third); },
constexpr Call kWrappers[] = {PROF_HEAP_FUNCTIONS(PROF_HEAP_WRAPPER)};

}  // namespace

#define PROF_HEAP_EXPORT(name, symbol)                                                               \
  [[gnu::visibility("default")]] Word wrap_##name(Word first, Word second, Word third) asm(#symbol); \
  Word wrap_##name(Word first, Word second, Word third) { return wrap<call_##name>(first, second, third); }

PROF_HEAP_EXPORT(malloc, malloc)
PROF_HEAP_EXPORT(free, free)
PROF_HEAP_EXPORT(calloc, calloc)
PROF_HEAP_EXPORT(realloc, realloc)
PROF_HEAP_EXPORT(posix_memalign, posix_memalign)
PROF_HEAP_EXPORT(aligned_alloc, aligned_alloc)
PROF_HEAP_EXPORT(memalign, memalign)
PROF_HEAP_EXPORT(valloc, valloc)
// musl lacks these two.
PROF_HEAP_EXPORT(pvalloc, prof_versioned_pvalloc)
PROF_HEAP_EXPORT(cfree, prof_versioned_cfree)
PROF_EXPORT_VERSION(pvalloc, PROF_EARLY_GLIBC("2.2.5"));
PROF_EXPORT_VERSION(cfree, PROF_EARLY_GLIBC("2.2.5"));

}  // namespace prof::heap

namespace prof {

bool is_heap_build() { return true; }

void start_heap() {
  if (g_process.session.heap_interval == 0) return;
  heap::g_has_libc_malloc = heap::find_allocator().is_libc;
  heap::start_sampling(heap::kWrappers);
}

void follow_heap_into_fork() {
  if (heap::is_sampling()) heap::restart_sampling_in_fork();
}

}  // namespace prof
