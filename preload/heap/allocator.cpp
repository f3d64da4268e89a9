#include "preload/heap/allocator.h"

#include <sys/mman.h>

#include <utility>

#include "preload/process/text.h"

// glibc's loader has it. A weak reference needs no library.
#pragma weak _r_debug

namespace prof::heap {
namespace {

using shared::HeapObstacle;

struct Name {
  char text[36];
  uint32_t hash;
};
#define PROF_HEAP_NAME(name, shape) {#name, gnu_hash(#name)},
constexpr Name kNames[kFunctionCount] = {PROF_HEAP_FUNCTIONS(PROF_HEAP_NAME)};

constinit Allocator g_allocator;
bool g_searched;
Call g_musl_calloc;

// Another library's dl_iterate_phdr may allocate, or be a sanitizer's that is not ready.
ModuleIterator iterator_of_libc() {
  for (const link_map* module = &_r_debug != nullptr ? _r_debug.r_map : nullptr; module != nullptr;
       module = module->l_next) {
    if (!(Slice::of(module->l_name).file_name() == Slice::of("libc.so.6"))) continue;
    const DynamicSection libc(*module);
    return reinterpret_cast<ModuleIterator>(libc.address(libc.find("dl_iterate_phdr")));
  }
  return dl_iterate_phdr;
}

void take_missing_functions(const DynamicSection& module) {
  for (uint8_t function = 0; function < kExportedCount; ++function) {
    if (g_next[function].load(std::memory_order_relaxed) != nullptr) continue;
    void* const definition = module.address(find_definition(module, static_cast<Function>(function)));
    g_next[function].store(reinterpret_cast<Call>(definition), std::memory_order_relaxed);
  }
}

Allocator describe(const dl_phdr_info& module, bool is_program, bool is_ahead) {
  const DynamicSection dynamic(module);
  HeapObstacle obstacle = HeapObstacle::none;
  if (is_ahead) obstacle = is_program ? HeapObstacle::in_executable : HeapObstacle::loaded_earlier;
  // A sanitizer judges a block by its caller, and takes calls before it is ready for ours.
  if (dynamic.find("__sanitizer_print_stack_trace") != nullptr) obstacle = HeapObstacle::sanitizer;
  return {obstacle, module, is_libc(dynamic)};
}

// Once it sees that malloc is replaced, musl's calloc reads every page of a block, even of a new mapping.
Word calloc_on_musl(Word count, Word size, Word /*unused*/) {
  constexpr uint64_t kLargeBytes = 256 << 10;
  uint64_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes < kLargeBytes)
    return g_musl_calloc(count, size, 0);
  const uint64_t block = next_of(call_malloc)(bytes, 0, 0);
  if (block == 0) return 0;
  const uint64_t low = round_up(block, page_bytes());
  uint64_t high = round_down(block + bytes, page_bytes());
  if (sys(SYS_madvise, low, high - low, MADV_DONTNEED) < 0) high = low;
  __builtin_memset(to_pointer(block), 0, low - block);
  __builtin_memset(to_pointer(high), 0, block + bytes - high);
  return block;
}

}  // namespace

constinit std::atomic<Call> g_next[kFunctionCount]{};

const char* name_of(Function function) { return kNames[function].text; }

// glibc's debugging allocator defines no default versions.
const ElfW(Sym) * find_definition(const DynamicSection& module, Function function) {
  return module.find(kNames[function].text, kNames[function].hash, DynamicSection::Versions::any);
}

const Allocator& find_allocator() {
  if (std::exchange(g_searched, true)) return g_allocator;
  const ModuleIterator iterate = iterator_of_libc();
  bool is_program = true;
  bool is_ahead = true;
  const auto search_in_order = [&](const dl_phdr_info& module) {
    const DynamicSection dynamic(module);
    if (is_own_module(module)) {
      is_ahead = false;
    } else {
      const bool allocates =
          find_definition(dynamic, call_malloc) != nullptr || find_definition(dynamic, call_free) != nullptr;
      if (allocates && g_allocator.module.dlpi_phdr == nullptr)
        g_allocator = describe(module, is_program, is_ahead);
      if (!is_ahead) take_missing_functions(dynamic);
    }
    is_program = false;
    return false;
  };
  for_each_module(search_in_order, iterate);
  // Unless we were preloaded, libc may come first.
  const auto search_libc = [](const dl_phdr_info& module) {
    if (is_libc(DynamicSection(module))) take_missing_functions(DynamicSection(module));
    return false;
  };
  if (next_of(call_malloc) == nullptr) for_each_module(search_libc, iterate);
  if (g_allocator.is_libc && DynamicSection(g_allocator.module).find("__dls3") != nullptr)
    g_musl_calloc = g_next[call_calloc].exchange(calloc_on_musl, std::memory_order_relaxed);
  return g_allocator;
}

}  // namespace prof::heap
