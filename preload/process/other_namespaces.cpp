#include "preload/process/other_namespaces.h"

#include <dlfcn.h>
#include <unistd.h>

#include <utility>

#include "preload/process/readable_memory.h"
#include "preload/process/rebinding.h"
#include "preload/process/text.h"
#include "preload/process/thread_creation.h"

namespace prof {
namespace {

constexpr size_t kMaxNamespaces = 16;  // the loader's limit

// Written under the loader's lock, before the release store that rebinds the first import to it.
struct OtherLibc {
  decltype(&pthread_create) create;
  decltype(&pthread_cancel) cancel;
  decltype(&::fork) fork;
  ThreadLibrary threads;
};
PROF_LARGE OtherLibc g_libcs[kMaxNamespaces]{};

[[gnu::noinline]] int create_with(const OtherLibc& libc, pthread_t* thread, const pthread_attr_t* attributes,
                                  void* (*routine)(void*), void* argument) {
  const auto create = [&](void* (*entry)(void*), void* value) {
    return libc.create(thread, attributes, entry, value);
  };
  return create_thread(attributes, routine, argument, create, libc.threads);
}

// It runs its own fork handlers, and ours are not among them.
[[gnu::noinline]] pid_t fork_with(const OtherLibc& libc) {
  before_fork();
  const pid_t pid = libc.fork();
  if (pid == 0) after_fork_in_child();
  return pid;
}

template <size_t kIndex>
struct Wrappers {
  static int create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
                    void* argument) {
    return create_with(g_libcs[kIndex], thread, attributes, routine, argument);
  }
  static int cancel(pthread_t thread) { return cancel_thread(g_libcs[kIndex].cancel, thread); }
  static pid_t fork() { return fork_with(g_libcs[kIndex]); }
};

// 0 if there is none.
template <size_t... kIndexes>
uint64_t find_wrapper(const char* name, size_t index, std::index_sequence<kIndexes...> /*all*/) {
  uint64_t found = 0;
  if (same_text(name, "pthread_create"))
    ((found = index == kIndexes ? address_of(Wrappers<kIndexes>::create) : found), ...);
  if (same_text(name, "pthread_cancel"))
    ((found = index == kIndexes ? address_of(Wrappers<kIndexes>::cancel) : found), ...);
  if (same_text(name, "fork"))
    ((found = index == kIndexes ? address_of(Wrappers<kIndexes>::fork) : found), ...);
  return found;
}

// dl_iterate_phdr lists only its caller's namespace. A library's headers are nearly always at its base.
template <class Visit>
void for_each_module_from(const link_map* first, Visit visit) {
  for (const link_map* map = first; map != nullptr; map = map->l_next) {
    const auto* header = to_pointer<const ElfW(Ehdr)>(map->l_addr);
    if (!ReadableMemory().holds(header, sizeof *header) ||
        after_prefix(to_pointer(map->l_addr), ELFMAG) == nullptr ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > shared::kMinPageBytes) {
      continue;
    }
    const dl_phdr_info module = {map->l_addr, map->l_name,
                                 to_pointer<const ElfW(Phdr)>(map->l_addr + header->e_phoff),
                                 header->e_phnum};
    const ElfW(Phdr)* dynamic = find_segment(module, PT_DYNAMIC);
    if (dynamic != nullptr && map->l_addr + dynamic->p_vaddr == address_of(map->l_ld)) visit(module);
  }
}

// Calls `visit` with libc, and libpthread if there is one, or with all the other modules.
template <class Visit>
void for_each_module_from(const link_map* first, const LibcCode& code, bool of_libc, Visit visit) {
  for_each_module_from(first, [&](const dl_phdr_info& module) {
    if (code.contains(code_of(module).high) == of_libc) visit(module);
  });
}

// Null if there is none, as without libpthread.
void* find_in_libc(const link_map* first, const LibcCode& code, const char* name) {
  void* address = nullptr;
  for_each_module_from(first, code, true, [&](const dl_phdr_info& module) {
    const ElfW(Sym)* symbol = address == nullptr ? DynamicSection(module).find(name) : nullptr;
    if (symbol != nullptr) address = to_pointer(module.dlpi_addr + symbol->st_value);
  });
  return address;
}
#define PROF_IN_LIBC(name) reinterpret_cast<decltype(&::name)>(find_in_libc(first, code, #name))

// The last key is free only in a libc that we have not met.
void adopt_libc(const link_map* first, const LibcCode& code, OtherLibc& other) {
  ThreadLibrary threads = {.get_stack_size = PROF_IN_LIBC(pthread_attr_getstacksize)};
  const auto create = PROF_IN_LIBC(pthread_create);
  if (create != nullptr &&
      threads.create_exit_key(PROF_IN_LIBC(pthread_key_create), PROF_IN_LIBC(pthread_key_delete))) {
    threads.set_key = PROF_IN_LIBC(pthread_setspecific);
  } else if (create != nullptr && other.create == create) {
    return;
  }
  other = {create, PROF_IN_LIBC(pthread_cancel), PROF_IN_LIBC(fork), threads};
}

void rebind_namespace(const link_map* first, size_t index) {
  LibcCode code;
  for_each_module_from(first, [&](const dl_phdr_info& module) { add_libc_code(module, code); });
  if (code.libc.size() == 0) return;
  adopt_libc(first, code, g_libcs[index]);
  for_each_module_from(first, [&](const dl_phdr_info& module) {
    const AddressRange own_code = code_of(module);
    DynamicSection(module).for_each_import([&](const DynamicSection::Import& import) {
      if (!may_lead_to_libc(import, own_code, code)) return;
      const uint64_t wrapper = find_wrapper(import.name, index, std::make_index_sequence<kMaxNamespaces>());
      if (wrapper == 0 || find_in_libc(first, code, import.name) == nullptr) return;
      bool defined_elsewhere = false;
      for_each_module_from(first, code, false, [&](const dl_phdr_info& other) {
        if (DynamicSection(other).find(import.name) != nullptr) defined_elsewhere = true;
      });
      if (!defined_elsewhere) rebind(module, import, wrapper);
    });
  });
}

}  // namespace

bool depends_on_caller(const char* file, const void* caller) {
  if (file == nullptr || any_part(file, '$', '$', [&](Slice part) { return part.data != file; })) return true;
  bool has_search_path = false;
  for_each_module([&](const dl_phdr_info& module) {
    if (!code_of(module).contains(address_of(caller))) return false;
    const DynamicSection dynamic(module);
    has_search_path = dynamic.has_tag(DT_RUNPATH) || dynamic.has_tag(DT_RPATH);
    return true;
  });
  return has_search_path && Slice::of(file).directory().size == 0;
}

void follow_into_namespace(void* library) {
  claim_sample_signal();  // from the namespace's libpthread, before glibc 2.34
  Lmid_t index = 0;
  const link_map* map = nullptr;
  if (PROF_NEXT(dlinfo)(library, RTLD_DI_LMID, &index) != 0 ||
      PROF_NEXT(dlinfo)(library, RTLD_DI_LINKMAP, &map) != 0 || index <= 0 ||
      static_cast<size_t>(index) >= kMaxNamespaces) {
    return;
  }
  // The lock of our own list also keeps the other from changing.
  for_each_module([&](const dl_phdr_info&) {
    const link_map* first = map;
    while (first->l_prev != nullptr) first = first->l_prev;
    rebind_namespace(first, index);
    return true;
  });
}

}  // namespace prof
