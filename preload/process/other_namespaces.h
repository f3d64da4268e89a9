// dlmopen gives each namespace its own libc, and no preloaded library. These wrappers stand in front of that
// libc.
#pragma once

namespace prof {

// Whether the loader would look for the file elsewhere if we were to call it in place of this code.
bool depends_on_caller(const char* file, const void* caller);

// Rebinds the modules in the namespace of a library that dlmopen has just returned.
void follow_into_namespace(void* library);

}  // namespace prof
