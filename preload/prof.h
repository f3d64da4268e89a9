/* Labels, spans and pauses for the prof profiler, in C and C++.
 *
 * There is nothing to link (before glibc 2.34, add -ldl). Without libprof.so preloaded, each call is one
 * test of a pointer. Strings are copied. The calls are safe in any thread, but not in a signal handler. */
#ifndef PROF_H
#define PROF_H

/* NOLINTBEGIN(modernize-*): this is C */
#include <dlfcn.h>
#include <stddef.h>

/* Longer texts are cut, further labels are dropped, and `prof info` counts both. */
#define PROF_MAX_KEY_LENGTH 31
#define PROF_MAX_VALUE_LENGTH 95 /* also for the name of a span or mark */
#define PROF_MAX_LABELS 8        /* for each thread, and as many again for the process */

/* What libprof.so exports as `prof_api_v1`. Call the functions below instead. */
struct prof_api {
  void (*set_label)(const char* key, const char* value);
  void (*set_process_label)(const char* key, const char* value);
  const char* (*get_label)(const char* key);
  void (*begin_span)(const char* name);
  void (*end_span)(void);
  void (*mark)(const char* name);
  void (*set_paused)(int paused);
};

static inline const struct prof_api* prof_find_api(void) {
  static struct prof_api not_searched_yet;
  static const struct prof_api* api = &not_searched_yet;
  const struct prof_api* found = __atomic_load_n(&api, __ATOMIC_RELAXED);
  if (found && __builtin_expect(found == &not_searched_yet, 0)) {
    void* symbol = dlsym(NULL /* RTLD_DEFAULT, which needs _GNU_SOURCE */, "prof_api_v1");
    if (!symbol) dlerror();
    __builtin_memcpy(&found, &symbol, sizeof symbol);
    __atomic_store_n(&api, found, __ATOMIC_RELAXED);
  }
  return found;
}

/* Labels the calling thread's samples from now on. A null or empty value removes the label. */
static inline void prof_set_label(const char* key, const char* value) {
  const struct prof_api* api = prof_find_api();
  if (api) api->set_label(key, value);
}

/* The same for all threads of the process. A thread's own label of the same key wins. */
static inline void prof_set_process_label(const char* key, const char* value) {
  const struct prof_api* api = prof_find_api();
  if (api) api->set_process_label(key, value);
}

/* Opens a named interval on the calling thread's timeline. Spans nest. */
static inline void prof_begin_span(const char* name) {
  const struct prof_api* api = prof_find_api();
  if (api) api->begin_span(name);
}

/* Closes the calling thread's innermost span. */
static inline void prof_end_span(void) {
  const struct prof_api* api = prof_find_api();
  if (api) api->end_span();
}

/* Puts a named instant on the calling thread's timeline. */
static inline void prof_mark(const char* name) {
  const struct prof_api* api = prof_find_api();
  if (api) api->mark(name);
}

/* Leaves all threads of the process out of the profile until prof_resume. Pauses do not nest. */
static inline void prof_pause(void) {
  const struct prof_api* api = prof_find_api();
  if (api) api->set_paused(1);
}

static inline void prof_resume(void) {
  const struct prof_api* api = prof_find_api();
  if (api) api->set_paused(0);
}
/* NOLINTEND(modernize-*) */

#ifdef __cplusplus
namespace prof {

/* Labels the calling thread until the end of the scope, then puts back the value from before. */
class ScopedLabel {
 public:
  ScopedLabel(const char* key, const char* value) : api_(prof_find_api()) {
    if (api_ == nullptr) return;
    copy(key_, key != nullptr ? key : "");
    copy(previous_, api_->get_label(key));
    api_->set_label(key, value);
  }
  ScopedLabel(const ScopedLabel&) = delete;
  ScopedLabel& operator=(const ScopedLabel&) = delete;
  ~ScopedLabel() {
    if (api_ != nullptr) api_->set_label(key_, previous_);
  }

 private:
  template <size_t kSize>
  static void copy(char (&out)[kSize], const char* text) {
    size_t i = 0;
    for (; i + 1 < kSize && text[i] != '\0'; ++i) out[i] = text[i];
    out[i] = '\0';
  }

  const prof_api* api_;
  char key_[PROF_MAX_KEY_LENGTH + 1];
  char previous_[PROF_MAX_VALUE_LENGTH + 1];
};

/* A span until the end of the scope. */
class ScopedSpan {
 public:
  explicit ScopedSpan(const char* name) { prof_begin_span(name); }
  ScopedSpan(const ScopedSpan&) = delete;
  ScopedSpan& operator=(const ScopedSpan&) = delete;
  ~ScopedSpan() { prof_end_span(); }
};

}  // namespace prof
#endif

#endif
