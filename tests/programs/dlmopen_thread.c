// Loads a plug-in into a namespace of its own, with a second C library and no preloaded one. The plug-in
// works in threads and in a fork, and expects its first thread-specific key to hold nothing.
// flags: -Wl,-z,now,-z,relro
// plugins: 1
// expect: plugin_thread;burn
// expect: plugin_process;burn
#include "common.h"

#ifdef PLUGIN
static pthread_key_t key;

NOINLINE static void* plugin_thread(void* arg) {
  CHECK(pthread_getspecific(key) == NULL);
  burn(60);
  pthread_exit(arg);
}

NOINLINE static void plugin_process(void) {
  burn(200);
  _exit(0);
}

static int timers(void) {
  FILE* list = fopen("/proc/self/timers", "r");
  int count = 0;
  for (char line[200]; list && fgets(line, sizeof line, list);) count += strncmp(line, "ID:", 3) == 0;
  if (list) fclose(list);
  return count;
}

void plugin_run(void) {
  CHECK(pthread_key_create(&key, free) == 0 && pthread_getspecific(key) == NULL);
  const int timers_before = timers();
  for (int i = 0; i < 3; i++) CHECK(pthread_join(start_thread(plugin_thread, NULL), NULL) == 0);
  CHECK(timers() == timers_before);
  const pid_t pid = fork();
  if (pid == 0) plugin_process();
  reap(pid);
}
#else
int main(int argc, char** argv) {
  CHECK(argc == 2);
  void* library = dlmopen(LM_ID_NEWLM, argv[1], RTLD_NOW);
  if (!library) FAIL("dlmopen: %s", dlerror());
  call(library, "plugin_run");
  return ok();
}
#endif
