// usage: busy_service SECONDS PLUGIN
//
// Makes every 8 ms all that is new in one second of a busy service, for so many seconds: stacks,
// labels, generated code, libraries, threads and processes. It prints each tenth as it is done, and last how
// many threads and processes it has had. It writes copies of PLUGIN to the working folder.
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../preload/prof.h"
#include "workload.h"

enum {
  FUNCTIONS_A_SECOND = 20,  // half of them at reused addresses
  THREADS_A_SECOND = 2,
  SECONDS_A_LIBRARY = 5,
  SECONDS_A_FORK = 4,     // every other one calls exec
  NS_A_SECOND = 8000000,  // a steady pace, since the collector frees some things by their age
  DEPTH = 24,
  STEPS_A_REQUEST = 10000,  // less than lies between two samples, so that no two have one stack
  FUNCTION_BYTES = 64,
  REUSED_FUNCTIONS = 4096,
  FUNCTIONS_A_MAPPING = 1024,
  LIVE_MAPPINGS = 4,
  MAPPING_BYTES = FUNCTION_BYTES * FUNCTIONS_A_MAPPING,
};

typedef void Work(long steps);

// Counts its argument down, in a frame of its own.
#ifdef __x86_64__
static const unsigned char kCode[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#else
static const uint32_t kCode[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400, 0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#endif

static uint64_t next_random(void) {
  static _Atomic uint64_t count;
  uint64_t bits = ++count * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  return bits ^ bits >> 27;
}

typedef void Step(int depth, uint64_t path, Work* work);
static Step north, south, east, west;
static Step* const kSteps[] = {north, south, east, west};
#define DEFINE_STEP(name)                                                             \
  NOINLINE static void name(int depth, uint64_t path, Work* work) {                   \
    depth == 0 ? work(STEPS_A_REQUEST) : kSteps[path % 4](depth - 1, path / 4, work); \
    __asm__ volatile("" ::"r"(#name));                                                \
  }
DEFINE_STEP(north)
DEFINE_STEP(south)
DEFINE_STEP(east)
DEFINE_STEP(west)

NOINLINE static void native_work(long steps) { spin(steps); }

static void serve(int requests, Work* work) {
  while (requests--) {
    const uint64_t path = next_random();
    char value[32];
    snprintf(value, sizeof value, "%lx", path);
    prof_set_label("request", value);
    north(DEPTH, path, work);
  }
}

static char* map_code(void* address, size_t size) {
  char* code = mmap(address, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (code == MAP_FAILED) err(1, "mmap");
  return code;
}

static char* reused_place(void) {
  static char* cache;
  if (!cache) cache = map_code(NULL, (size_t)REUSED_FUNCTIONS * FUNCTION_BYTES);
  return cache + next_random() % REUSED_FUNCTIONS * FUNCTION_BYTES;
}

static char* new_place(void) {
  static char* live[LIVE_MAPPINGS];
  static uintptr_t count;
  const uintptr_t mapping = count / FUNCTIONS_A_MAPPING;
  char** code = &live[mapping % LIVE_MAPPINGS];
  if (count % FUNCTIONS_A_MAPPING == 0) {
    if (*code) munmap(*code, MAPPING_BYTES);
    *code = map_code((void*)(0x2000000000 + 2 * mapping * MAPPING_BYTES), MAPPING_BYTES);
  }
  return *code + count++ % FUNCTIONS_A_MAPPING * FUNCTION_BYTES;
}

static void run_new_function(FILE* perf_map) {
  static long count;
  char* code = ++count % 2 ? new_place() : reused_place();
  memcpy(code, kCode, sizeof kCode);
  __builtin___clear_cache(code, code + sizeof kCode);
  fprintf(perf_map, "%lx %x JS:*handler%ld /srv/app/routes.js:%ld:1\n", (uintptr_t)code, FUNCTION_BYTES,
          count, count);
  fflush(perf_map);
  Work* work;
  memcpy(&work, &code, sizeof work);
  serve(8, work);
}

// Each copy has a build id of its own. The first is the one that the plugin is linked with.
static void run_new_library(const char* plugin) {
  static char bytes[1 << 20];
  static ssize_t size;
  static char* build_id;
  if (!build_id) {
    size = read(open(plugin, O_RDONLY | O_CLOEXEC), bytes, sizeof bytes);
    if (size > 0) build_id = memmem(bytes, (size_t)size, "build id", 8);
    if (!build_id) errx(1, "%s is not the plugin", plugin);
  }
  const uint64_t id = next_random();
  memcpy(build_id, &id, sizeof id);
  char path[64];
  snprintf(path, sizeof path, "./plugin-%lx.so", id);
  const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
  if (write(file, bytes, (size_t)size) != size || close(file) != 0) err(1, "%s", path);
  void* library = dlopen(path, RTLD_NOW);
  if (!library) errx(1, "%s", dlerror());
  const void* symbol = dlsym(library, "plugin_work");
  Work* work;
  memcpy(&work, &symbol, sizeof work);
  serve(100, work);
  dlclose(library);
  unlink(path);
}

static void* thread_main(void* unused) {
  char name[16];
  snprintf(name, sizeof name, "job-%x", (unsigned)next_random());
  pthread_setname_np(pthread_self(), name);
  serve(10, native_work);
  return unused;
}

static void run_new_thread(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, thread_main, NULL) != 0) errx(1, "cannot start a thread");
  pthread_join(thread, NULL);
}

static void run_new_process(const char* self, int calls_exec) {
  const pid_t child = fork();
  if (child == 0) {
    serve(10, native_work);
    if (calls_exec) execl(self, self, (char*)NULL);
    _exit(calls_exec);
  }
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) != child || status != 0) errx(1, "a child failed");
}

int main(int argc, char** argv) {
  if (argc < 3) {
    serve(10, native_work);
    return 0;
  }
  char map_path[64];
  snprintf(map_path, sizeof map_path, "/tmp/perf-%d.map", getpid());
  unlink(map_path);
  FILE* perf_map = fopen(map_path, "wxe");
  if (!perf_map) err(1, "%s", map_path);
  setlinebuf(stdout);
  const long seconds = atol(argv[1]);
  const long start_ns = clock_ns(CLOCK_MONOTONIC);
  for (long second = 1; second <= seconds; second++) {
    const long early_ns = start_ns + second * NS_A_SECOND - clock_ns(CLOCK_MONOTONIC);
    if (early_ns > 0) usleep((useconds_t)(early_ns / 1000));
    serve(100, native_work);
    for (int i = 0; i < FUNCTIONS_A_SECOND; i++) run_new_function(perf_map);
    for (int i = 0; i < THREADS_A_SECOND; i++) run_new_thread();
    if (second % SECONDS_A_LIBRARY == 0) run_new_library(argv[2]);
    if (second % SECONDS_A_FORK == 0) run_new_process(argv[0], second / SECONDS_A_FORK % 2 == 0);
    if (second * 10 / seconds != (second - 1) * 10 / seconds) printf("tenth %ld\n", second * 10 / seconds);
  }
  const long processes = 1 + seconds / SECONDS_A_FORK;
  printf("threads %ld\nprocesses %ld\nmap %s\n", processes + seconds * THREADS_A_SECOND, processes, map_path);
  return 0;
}
