// Tells the collector which ELF files are loaded, and hands it those that it might not find by their path.
#pragma once

namespace prof {

// Finds this library's and the program's paths, and libc's code.
void locate_own_files();
const char* program_path();

// Whether LD_PRELOAD names this library, or its other build, before us too.
bool follows_another_copy();

bool is_allocator_replaced();

// Writes the modules present at start-up.
void publish_first_modules();

// Known after that. Such a program has a loader, but starts its threads and sets its signals by itself.
bool is_go_without_libc();

// Writes what was loaded and unloaded since. Takes the loader's lock, so call it only where the program
// would take that itself.
void publish_module_changes();

// In a new fork, which lacks the thread that may have been writing them.
void unlock_modules();

}  // namespace prof
