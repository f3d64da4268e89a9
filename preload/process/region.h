#pragma once

#include "preload/handler/state.h"

namespace prof {

// Makes the shared region and maps it at g_process.region. Gives its descriptor, or -errno.
long create_region();
void destroy_region();

// Whether address space is rationed, so that we should reserve little of it.
bool is_address_space_limited();

// Claims a slot and points the thread's writers at its rings. Needs no descriptor: the process may have
// closed them all, or forbidden itself new ones. Null if there is no slot or no mapping to be had.
shared::ThreadSlot* claim_slot(ThreadState& thread, char*& mapping);
void unmap_rings(char* mapping);

}  // namespace prof
