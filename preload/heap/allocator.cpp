#include "preload/heap/allocator.h"

#include <utility>

#include "preload/process/loaded_module.h"
#include "preload/process/rebinding.h"
#include "preload/process/text.h"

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
const void* g_replacement;  // the program headers of an allocator other than libc

// Guards the next two. It is never contended inside glibc's lock, but musl holds none.
std::atomic<bool> g_rebinding;
uint64_t g_modules_seen;
uint64_t g_loads_seen;

// glibc's debugging allocator defines no default versions.
Call definition(const DynamicSection& module, uint8_t function) {
  const Name& name = kNames[function];
  return reinterpret_cast<Call>(
      module.address(module.find(name.text, name.hash, DynamicSection::Versions::any)));
}

// A sanitizer judges a block by its caller, and takes calls before it is ready for ours.
bool is_sanitizer(const DynamicSection& module) {
  return module.find("__sanitizer_print_stack_trace") != nullptr;
}

void find_exported_functions() {
  bool is_first = true;
  bool is_ahead = true;
  for_each_module([&](const dl_phdr_info& module) {
    const DynamicSection dynamic(module);
    const bool allocates =
        definition(dynamic, call_malloc) != nullptr || definition(dynamic, call_free) != nullptr;
    if (is_own_module(module)) {
      is_ahead = false;
    } else if (allocates && g_allocator.obstacle == HeapObstacle::none && next_of(call_malloc) == nullptr) {
      if (is_ahead)
        g_allocator = {is_first ? HeapObstacle::in_executable : HeapObstacle::loaded_earlier,
                       module.dlpi_name};
      if (is_sanitizer(dynamic)) g_allocator = {HeapObstacle::sanitizer, module.dlpi_name};
      if (!is_libc(dynamic)) g_replacement = module.dlpi_phdr;
    }
    for (uint8_t function = 0; function < kFirstRebound && !is_ahead && !is_own_module(module); ++function) {
      if (g_next[function].load(std::memory_order_relaxed) == nullptr)
        g_next[function].store(definition(dynamic, function), std::memory_order_relaxed);
    }
    is_first = false;
    return false;
  });
}

// Those that the loader binds to the replacement, since no earlier module defines them.
void find_rebound_functions() {
  for (uint8_t function = kFirstRebound; function < kFunctionCount; ++function) {
    for_each_module([&](const dl_phdr_info& module) {
      const Call call = definition(DynamicSection(module), function);
      if (module.dlpi_phdr == g_replacement) g_next[function].store(call, std::memory_order_relaxed);
      return call != nullptr || module.dlpi_phdr == g_replacement;
    });
  }
}

void rebind_module(const dl_phdr_info& module, std::span<const Call, kFunctionCount> wrappers) {
  const AddressRange own_code = code_of(module);
  const auto visit = [&](const DynamicSection::Import& import) {
    const bool is_unbound = import.may_be_lazy && own_code.contains(*import.slot);
    for (uint8_t function = kFirstRebound; function < kFunctionCount; ++function) {
      const uint64_t next = address_of(next_of(static_cast<Function>(function)));
      if (next != 0 && (is_unbound || *import.slot == next) && same_text(import.name, kNames[function].text))
        return rebind(module, import, address_of(wrappers[function]));
    }
  };
  // The C++ library defines the operators, and yet calls those of the replacement.
  DynamicSection(module).for_each_import(visit, DynamicSection::Symbols::all);
}

}  // namespace

constinit std::atomic<Call> g_next[kFunctionCount]{};

const Allocator& find_allocator() {
  if (std::exchange(g_searched, true)) return g_allocator;
  find_exported_functions();
  if (g_replacement != nullptr) find_rebound_functions();
  return g_allocator;
}

void rebind_imports(std::span<const Call, kFunctionCount> wrappers) {
  if (g_replacement == nullptr || g_rebinding.exchange(true)) return;
  uint64_t count = 0;
  uint64_t loads = 0;
  for_each_module([&](const dl_phdr_info& module) {
    ++count;
    loads = module.dlpi_adds;
    return false;
  });
  // New modules are the last. glibc counts them, and musl unloads none.
  const uint64_t loaded = loads - std::exchange(g_loads_seen, loads);
  const uint64_t known = std::exchange(g_modules_seen, count);
  uint64_t index = 0;
  for_each_module([&](const dl_phdr_info& module) {
    const bool may_be_new = index >= known || index + loaded >= count;
    if (may_be_new && module.dlpi_phdr != g_replacement) rebind_module(module, wrappers);
    return ++index == count;
  });
  g_rebinding.store(false);
}

}  // namespace prof::heap
