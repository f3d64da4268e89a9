// A library that is loaded with RTLD_DEEPBIND or dlmopen binds straight to libc, past a preloaded library.
// Its threads and forks would go unsampled, so its imports are pointed at our wrappers after all.
#pragma once

#include <link.h>

#include "preload/process/loaded_module.h"

namespace prof {

// At start-up. The modules present then have bound to us.
void note_first_modules();
uint32_t first_module_count();

// For the module with this code, which the loader has just relocated.
void rebind_to_wrappers(const void* code);

// Points the executable's import of this name at a wrapper, if the loader has bound it to libc.
void rebind_in_program(const char* name, uint64_t wrapper);

// Whether the import leads to this libc, or may once the loader resolves it.
bool may_lead_to_libc(const DynamicSection::Import& import, AddressRange own_code, const LibcCode& libc_code);
// False if its word cannot be written.
bool rebind(const dl_phdr_info& module, const DynamicSection::Import& import, uint64_t wrapper);

}  // namespace prof
