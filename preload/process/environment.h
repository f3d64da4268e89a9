// The environment, read and changed without libc's getenv and malloc, which the program may have replaced.
#pragma once

#include <cstddef>

#include "preload/process/text.h"

namespace prof {

using Environment = char* const*;

inline constexpr const char* kPreloadVariable = "LD_PRELOAD";

char** initial_arguments();
Environment current_environment();  // valid before libc has initialised itself

// The value of the last entry with this name, which is the one that the loader takes, or null.
const char* find_variable(Environment environment, const char* name);

void set_library_path(const char* path);  // keeps the pointer
const char* library_path();               // absolute

// How we are in an environment: as LD_PRELOAD and PROF_SESSION, or not at all. The other build is the one for
// the other libc, in the same folder.
enum class Presence : uint8_t { absent, present, other_build };
Slice library_name(Presence presence);
Slice preloaded_library_name(Environment environment);  // empty if no build is there
// A build for the heap has to come before any allocator.
bool is_well_placed(Environment environment);

// A copy of an environment with that presence. Other preloaded libraries stay.
size_t edited_environment_bytes(Environment environment);
char** edit_environment(Environment environment, Presence presence, void* storage);

// NAME=VALUE entries, each ended by a NUL, and an empty one after the last. Keeps the pointer.
void set_exported_entries(char* entries);
// Passes the session on to this process's descendants, and sets those entries.
void export_session();

}  // namespace prof
