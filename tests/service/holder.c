// Holds blocks from a thread that has ended and a library that it has unloaded, until the file "stop" exists.
// It lets one go when the file "noon" does.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/prof.h"

#ifdef PLUGIN
void* volatile from_plugin;
void hold_in_plugin(void) { from_plugin = malloc(300001); }
#else
static void* volatile block;

static void* hold_in_thread(void* unused) {
  prof_set_label("tenant", "acme");
  block = malloc(200001);
  return unused;
}

__attribute__((noinline)) static void hold_until_noon(void) { block = malloc(100001); }
__attribute__((noinline)) static void hold_after_noon(void) { block = malloc(50001); }

static void await(const char* file) {
  while (access(file, F_OK) != 0) usleep(2000);
}

int main(int argc, char** argv) {
  void* plugin = dlopen(argv[argc - 1], RTLD_NOW);
  void (*hold)(void) = NULL;
  *(void**)&hold = dlsym(plugin, "hold_in_plugin");
  hold();
  dlclose(plugin);
  pthread_t thread;
  pthread_create(&thread, NULL, hold_in_thread, NULL);
  pthread_join(thread, NULL);
  hold_until_noon();
  setvbuf(stdout, NULL, _IONBF, 0);
  printf("ready %d\n", getpid());
  await("noon");
  free(block);
  hold_after_noon();
  puts("evening\nevening");
  await("stop");
  puts("interruptions: 0");
}
#endif
