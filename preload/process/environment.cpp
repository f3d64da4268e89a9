#include "preload/process/environment.h"

#include <unistd.h>

#include <cerrno>

#include "preload/handler/state.h"
#include "preload/process/heap.h"
#include "preload/process/loaded_module.h"
#include "preload/process/resources.h"
#include "preload/shared/libraries.h"

namespace prof {
namespace {

const char* g_library_path;
char** g_initial_arguments;
char* g_exported_entries;

const char* value_if_named(const char* entry, const char* name) {
  const char* rest = after_prefix(entry, name);
  return rest != nullptr && *rest == '=' ? rest + 1 : nullptr;
}

size_t entry_count(Environment environment) {
  size_t size = 0;
  while (environment != nullptr && environment[size] != nullptr) ++size;
  return size;
}

const char* preload_list(Environment environment) {
  const char* list = find_variable(environment, kPreloadVariable);
  return list != nullptr ? list : "";
}

bool names_library(Slice entry) {
  const Slice name = entry.file_name();
  for (const char* build : shared::kLibraries) {
    if (name == Slice::of(build)) return true;
  }
  return name == library_name(Presence::present);
}

// Whether `words` follow their count, point above `top` as the kernel's strings do, and end in null.
bool is_argument_list(char** words, char** top) {
  const uint64_t count = address_of(words[-1]);
  if (count == 0 || count >= static_cast<uint64_t>(top - words) || words[count] != nullptr) return false;
  for (uint64_t i = 0; i < count; ++i) {
    if (address_of(words[i]) - address_of(top) > UINT32_MAX) return false;
  }
  return true;
}

// The kernel leaves argc, argv, the environment and the auxiliary vector in that order, below the random
// bytes. musl keeps a pointer to none of them but the environment, which may have moved.
char** find_initial_arguments() {
  char** const top = to_pointer<char*>(round_down(auxiliary_value(AT_RANDOM), sizeof(char*)));
  if (!is_musl()) {
    char** word = *static_cast<char***>(next_function(NextFunction::next___libc_stack_end)) + 1;
    if (auxiliary_value(AT_BASE) != 0) return word;
    // Run as a command, a loader before glibc 2.36 pops its own arguments, and leaves that pointer behind.
    for (; word < top; ++word) {
      if (is_argument_list(word, top)) return word;
    }
  }
  for (char** word = top - 1; address_of(word) > address_of(__builtin_frame_address(0)); --word) {
    const uint64_t count = address_of(word[-1]);
    if (*word == program_invocation_name && count < static_cast<uint64_t>(top - word) &&
        word[count] == nullptr)
      return word;
  }
  char** none = top - 1;
  while (*none != nullptr) --none;
  return none;
}

// The loader splits its list at spaces and colons, and has no way to quote them.
bool can_be_listed(const char* path) {
  return !any_part(path, ':', ' ', [&](Slice part) { return part.data != path; });
}

constexpr size_t kAddedEntries = 3;  // two variables and the final null

size_t text_bytes(Environment environment) {
  constexpr size_t kNamesAndSeparators = 80;
  return text_length(preload_list(environment)) + text_length(g_library_path) + shared::kSessionTextLength +
         kNamesAndSeparators;
}

// False if the list is empty. Our entry becomes absolute, so that it survives a change of directory.
bool write_preload(Environment environment, Presence presence, TextBuilder& text) {
  bool listed = presence == Presence::absent;
  bool any = false;
  const auto add = [&](Slice entry, Slice rest = {}) {
    text.add(any ? ":" : "=", entry, rest);
    any = true;
  };
  const auto add_ours = [&] {
    if (listed || !can_be_listed(g_library_path)) return;
    add(Slice::of(g_library_path).directory(), library_name(presence));
    listed = true;
  };
  text.add(kPreloadVariable);
  if (is_heap_build()) add_ours();
  any_part(preload_list(environment), ':', ' ', [&](Slice entry) {
    if (!names_library(entry)) {
      if (entry.size != 0) add(entry);
    } else if (!listed) {
      add((can_be_listed(g_library_path) ? Slice::of(g_library_path) : entry).directory(),
          library_name(presence));
      listed = true;
    }
    return false;
  });
  add_ours();
  return any;
}

// Replaces `environ` with a copy in which the entry is the only one of its name.
void put_entry(char* entry) {
  size_t name = 0;
  while (entry[name] != '\0' && entry[name++] != '=') {
  }
  const size_t count = entry_count(environ);
  auto** const copy = reinterpret_cast<char**>(map_memory((count + 2) * sizeof(char*)));
  if (copy == nullptr) return;
  char** next = copy;
  for (size_t i = 0; i < count; ++i) {
    if (text_length(environ[i]) < name || !(Slice{environ[i], name} == Slice{entry, name}))
      *next++ = environ[i];
  }
  *next = entry;
  environ = copy;
}

}  // namespace

char** initial_arguments() {
  if (g_initial_arguments == nullptr) g_initial_arguments = find_initial_arguments();
  return g_initial_arguments;
}

Environment current_environment() {
  if (environ != nullptr || is_active()) return environ;
  return initial_arguments() + entry_count(initial_arguments()) + 1;
}

const char* find_variable(Environment environment, const char* name) {
  for (size_t i = entry_count(environment); i-- > 0;) {
    if (const char* value = value_if_named(environment[i], name)) return value;
  }
  return nullptr;
}

void set_library_path(const char* path) { g_library_path = path; }

const char* library_path() { return g_library_path; }

Slice library_name(Presence presence) {
  const Slice own = Slice::of(g_library_path).file_name();
  if (presence != Presence::other_build) return own;
  const Slice for_musl = Slice::of(shared::library_for(shared::Libc::musl, is_heap_build()));
  return own == for_musl ? Slice::of(shared::library_for(shared::Libc::glibc, is_heap_build())) : for_musl;
}

Slice preloaded_library_name(Environment environment) {
  Slice name;
  any_part(preload_list(environment), ':', ' ', [&](Slice entry) {
    if (names_library(entry)) name = entry.file_name();
    return name.size != 0;
  });
  return name;
}

bool is_well_placed(Environment environment) {
  bool is_first = false;
  any_part(preload_list(environment), ':', ' ', [&](Slice entry) {
    is_first = names_library(entry);
    return entry.size != 0;
  });
  return is_first || !is_heap_build();
}

size_t edited_environment_bytes(Environment environment) {
  return (entry_count(environment) + kAddedEntries) * sizeof(char*) + text_bytes(environment);
}

char** edit_environment(Environment environment, Presence presence, void* storage) {
  const size_t size = entry_count(environment);
  char** const edited = static_cast<char**>(storage);
  char** next = edited;
  for (size_t i = 0; i < size; ++i) {
    if (value_if_named(environment[i], kPreloadVariable) == nullptr &&
        value_if_named(environment[i], shared::kSessionVariable) == nullptr) {
      *next++ = environment[i];
    }
  }
  char* const preload = reinterpret_cast<char*>(edited + size + kAddedEntries);
  const size_t capacity = text_bytes(environment);
  TextBuilder text(preload, capacity);
  if (write_preload(environment, presence, text)) *next++ = preload;
  if (presence != Presence::absent) {
    char session[shared::kSessionTextLength + 1];
    shared::format_session(g_process.session, session);
    *next = preload + text.size() + 1;
    TextBuilder(*next++, capacity - text.size() - 1).add(shared::kSessionVariable, "=", +session);
  }
  *next = nullptr;
  return edited;
}

void set_exported_entries(char* entries) { g_exported_entries = entries; }

void export_session() {
  if (environ == nullptr || find_variable(environ, shared::kSessionVariable) != nullptr) return;
  if (char* storage = map_memory(edited_environment_bytes(environ))) {
    environ = edit_environment(environ, Presence::present, storage);
  }
  for (char* entry = g_exported_entries; entry != nullptr && *entry != '\0'; entry += text_length(entry) + 1)
    put_entry(entry);
}

}  // namespace prof
