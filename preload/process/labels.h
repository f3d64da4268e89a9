#pragma once

namespace prof {

// A null or empty value removes the label.
void set_thread_label(const char* key, const char* value);
void set_process_label(const char* key, const char* value);

// Valid until the thread next sets a label; empty if there is none.
const char* thread_label(const char* key);

// In the child of a fork, where the thread that held the lock does not exist.
void unlock_process_labels();

}  // namespace prof
