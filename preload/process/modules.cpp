#include "preload/process/modules.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "preload/handler/code_ranges.h"
#include "preload/process/connection.h"
#include "preload/process/environment.h"
#include "preload/process/events.h"
#include "preload/process/loaded_module.h"
#include "preload/process/log.h"
#include "preload/process/next.h"
#include "preload/process/resources.h"

namespace prof {
namespace {

// The collector learns of any beyond this from /proc.
constexpr uint32_t kMaxModules = 8192;

struct KnownModule {
  const void* headers;  // identifies it while it is loaded
  AddressRange code;
  bool present;
};

// Guards all of these. It is never contended inside glibc's lock, but musl holds none.
std::atomic<bool> g_publishing;
PROF_LARGE KnownModule g_modules[kMaxModules]{};
uint32_t g_module_count;
uint32_t g_search_from;  // the loader's list keeps its order, so the next match is usually the next entry
uint64_t g_loader_changes;
const char* g_program;
const char* g_program_file;  // the name to open it by
const void* g_program_headers;
bool g_is_go_without_libc;
PROF_LARGE char g_program_path[kPathBytes]{};
PROF_LARGE char g_own_path[kPathBytes]{};
PROF_LARGE char g_module_path[kPathBytes]{};  // not on the stack, which may be small
PROF_LARGE char g_folder_path[kPathBytes]{};

bool is_loaded(const dl_phdr_info& module, const ElfW(Phdr) & part) {
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    const auto& segment = module.dlpi_phdr[i];
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_R) != 0 && part.p_vaddr >= segment.p_vaddr &&
        part.p_vaddr + part.p_filesz <= segment.p_vaddr + segment.p_filesz) {
      return true;
    }
  }
  return false;
}

// Fills in the build id. True if there is a note of Go's.
bool read_notes(const dl_phdr_info& module, shared::ModuleLoadRecord& record) {
  bool is_go = false;
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    const auto& segment = module.dlpi_phdr[i];
    if (segment.p_type != PT_NOTE || !is_loaded(module, segment)) continue;
    const uint64_t alignment = segment.p_align == 8 ? 8 : 4;
    const uint64_t end = module.dlpi_addr + segment.p_vaddr + segment.p_filesz;
    for (uint64_t at = end - segment.p_filesz; at + sizeof(ElfW(Nhdr)) <= end;) {
      const auto& note = *to_pointer<const ElfW(Nhdr)>(at);
      const uint64_t value = round_up(at + sizeof note + note.n_namesz, alignment);
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" && value + note.n_descsz <= end &&
          note.n_descsz <= sizeof record.build_id && same_text(to_pointer(at + sizeof note), "GNU")) {
        record.build_id_bytes = note.n_descsz;
        __builtin_memcpy(record.build_id, to_pointer(value), note.n_descsz);
      }
      if (note.n_namesz == 4 && value <= end && same_text(to_pointer(at + sizeof note), "Go")) is_go = true;
      at = round_up(value + note.n_descsz, alignment);
    }
  }
  return is_go;
}

bool read_link(const char* link, char (&path)[kPathBytes]) {
  const long size = sys(SYS_readlinkat, AT_FDCWD, link, +path, sizeof path - 1);
  if (size > 0) path[size] = '\0';
  return size > 0;
}

// Gives `name` itself, or `path`.
const char* make_absolute(const char* name, char (&path)[kPathBytes]) {
  // Such a link would mean another file to the collector.
  if (after_prefix(name, "/proc/") != nullptr && read_link(name, path)) return path;
  if (name[0] == '/') return name;
  const long directory = sys(SYS_getcwd, +path, sizeof path - 1);
  const size_t used = directory > 0 ? directory : 0;
  if (used > 0) path[used - 1] = '/';
  const char* without_dot = after_prefix(name, "./");
  TextBuilder(path + used, sizeof path - used).add(without_dot != nullptr ? without_dot : name);
  return path;
}

// When the loader is run as a command, /proc/self/exe is the loader.
const char* program_file() {
  return auxiliary_value(AT_BASE) != 0 || *initial_arguments() == nullptr ? "/proc/self/exe"
                                                                          : initial_arguments()[0];
}

// A system library will still be there when the collector looks, and sending it would slow every exec.
bool is_lasting(const char* path) {
  return after_prefix(path, "/lib") != nullptr || after_prefix(path, "/usr/lib") != nullptr;
}

// The program's debug files may lie in folders that only it can see, and that vanish when it ends.
long open_own_folder(Slice path) {
  if (shares_mounts()) return -1;
  TextBuilder(g_folder_path, sizeof g_folder_path).add(path);
  return sys(SYS_openat, AT_FDCWD, +g_folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

// Closing any other kind of descriptor would drop the process's record locks on the file.
void send_file(const char* name, const char* path, shared::ModuleLoadRecord& record) {
  const ScopedDescriptor file(sys(SYS_openat, AT_FDCWD, name, O_PATH | O_CLOEXEC));
  const ScopedDescriptor folder(open_own_folder(Slice::of(path).directory()));
  const ScopedDescriptor system_debug(open_own_folder(Slice::of(shared::kSystemDebugDirectory)));
  struct stat status {};
  if (!file || sys(SYS_fstat, file.get(), &status) < 0 ||
      send_file_message(file.get(), folder.get(), system_debug.get()) < 0)
    return;
  record.device = status.st_dev;
  record.inode = status.st_ino;
}

void note_go(const dl_phdr_info& module, bool has_go_note) {
  const DynamicSection dynamic(module);
  // A build may leave out the note.
  if (!has_go_note && dynamic.find("_cgo_topofstack") == nullptr) return;
  g_process.has_go.store(true);
  if (module.dlpi_phdr == g_program_headers) g_is_go_without_libc = !dynamic.has_tag(DT_NEEDED);
}

void publish_module(const dl_phdr_info& module) {
  const AddressRange code = code_of(module);
  if (g_module_count == kMaxModules) return;
  g_modules[g_module_count++] = {module.dlpi_phdr, code, true};
  add_code_range(code);

  shared::ModuleLoadRecord record = {.time_ns = now_ns()};
  note_go(module, read_notes(module, record));
  const bool is_program = module.dlpi_phdr == g_program_headers;
  const char* path = g_program;
  if (round_down(address_of(module.dlpi_phdr), page_bytes()) == auxiliary_value(AT_SYSINFO_EHDR)) {
    path = shared::kVdsoPath;
  } else {
    if (!is_program) path = make_absolute(module.dlpi_name, g_module_path);
    if (!is_lasting(path) || !shares_system_libraries())
      send_file(is_program ? g_program_file : module.dlpi_name, path, record);
  }
  debug("loaded ", path);
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    const auto& segment = module.dlpi_phdr[i];
    if (!is_code(segment)) continue;
    const AddressRange pages = pages_of(module, segment);
    record.start = pages.low;
    record.end = pages.high;
    record.file_offset = round_down(segment.p_offset, page_bytes());
    record.bias = module.dlpi_addr;
    record.tls_module = module.dlpi_tls_modid;
    write_event(shared::RecordType::module_load, record, Slice::of(path));
  }
}

KnownModule* find_known(const dl_phdr_info& module) {
  for (uint32_t i = 0; i < g_module_count; ++i) {
    const uint32_t index = (g_search_from + i) % g_module_count;
    KnownModule& known = g_modules[index];
    if (known.headers != module.dlpi_phdr || known.code.high != code_of(module).high) continue;
    g_search_from = index + 1;
    return &known;
  }
  return nullptr;
}

void publish_unloads() {
  for (uint32_t i = 0; i < g_module_count; ++i) g_modules[i].present = false;
  for_each_module([](const dl_phdr_info& module) {
    if (KnownModule* known = find_known(module)) known->present = true;
    return false;
  });
  uint32_t kept = 0;
  for (uint32_t i = 0; i < g_module_count; ++i) {
    const KnownModule known = g_modules[i];
    if (known.present) {
      g_modules[kept++] = known;
    } else {
      write_event(shared::RecordType::module_unload,
                  shared::ModuleUnloadRecord{{}, now_ns(), known.code.low, known.code.high});
    }
  }
  g_module_count = kept;
}

// The loader's lock is recursive, so the outer walk holds it over the inner ones. False if nothing was new,
// or another thread is at it.
bool publish_changes() {
  bool changed = false;
  for_each_module([&](const dl_phdr_info& first) {
    if (g_publishing.exchange(true)) return true;
    const uint64_t changes = first.dlpi_adds + first.dlpi_subs + 1;
    changed = std::exchange(g_loader_changes, changes) != changes;
    if (changed && first.dlpi_subs != 0) publish_unloads();
    for_each_module([&](const dl_phdr_info& module) {
      if (changed && find_known(module) == nullptr) publish_module(module);
      return !changed;
    });
    g_publishing.store(false);
    return true;
  });
  return changed;
}

}  // namespace

void unlock_modules() { g_publishing.store(false); }

void locate_own_files() {
  g_program_file = program_file();
  g_program = make_absolute(g_program_file, g_program_path);
  // Without /proc, the name that exec was given has to do.
  if (g_program == g_program_file)
    g_program_file = g_program = make_absolute(to_pointer(auxiliary_value(AT_EXECFN)), g_program_path);
  for_each_module([](const dl_phdr_info& module) {
    if (g_program_headers == nullptr) g_program_headers = module.dlpi_phdr;
    if (is_own_module(module)) set_library_path(make_absolute(module.dlpi_name, g_own_path));
    add_libc_code(module, g_process.libc_code);
    return false;
  });
  g_process.libc_syscall = address_of(PROF_NEXT(syscall));
}

bool follows_another_copy() {
  bool found = false;
  for_each_module([&](const dl_phdr_info& module) {
    found = !is_own_module(module) && DynamicSection(module).find("prof_api_v1") != nullptr;
    return found || is_own_module(module);
  });
  return found;
}

bool is_allocator_replaced() {
  bool replaced = false;
  for_each_module([&](const dl_phdr_info& module) {
    if (is_own_module(module) || DynamicSection(module).find("malloc") == nullptr) return false;
    replaced = code_of(module).low != g_process.libc_code.libc.low;
    return true;
  });
  return replaced;
}

bool is_go_without_libc() { return g_is_go_without_libc; }

const char* program_path() { return g_program; }

void publish_first_modules() { publish_changes(); }

void publish_module_changes() {
  if (!is_active() || t_thread == nullptr || t_thread->slot == nullptr) return;
  // A thread that has found us busy leaves its library to us.
  while (publish_changes()) {
  }
}

}  // namespace prof
