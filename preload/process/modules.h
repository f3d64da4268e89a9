// Tells the collector which ELF files are loaded, and hands it those that it might not find by their path.
#pragma once

#include "preload/process/connection.h"

namespace prof {

// Finds this library's and the program's paths.
void locate_own_files();
const char* program_path();

bool has_go_module();

// Writes the modules present at start-up, and adds their files to the batch while it has room.
void publish_first_modules(DescriptorBatch& files);

// Writes what was loaded and unloaded since. Takes the loader's lock, so call it only where the program
// would take that itself.
void publish_module_changes();

}  // namespace prof
