// usage: scenes NAME [ARGUMENT...]
// Each scene allocates or frees where that is hard to follow.
#include "truth.h"
// After it, since it chooses the features of libc.
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "preload/prof.h"

enum { kBlocks = 100, kSize = 1000, kBytes = kBlocks * kSize };
static void* blocks[kBlocks];
static char** arguments;

#define DEFINE_FILL(name)                                              \
  NOINLINE static void name(void) {                                    \
    for (int i = 0; i < kBlocks; ++i) blocks[i] = used(malloc(kSize)); \
  }
DEFINE_FILL(fill_first)
DEFINE_FILL(fill_second)
DEFINE_FILL(fill_third)
#define FREED(function) state_truth(#function, kBlocks, kBytes, 0)
#define LEAKED(function) state_truth(#function, kBlocks, kBytes, kBytes)

static void free_all(void) {
  for (int i = 0; i < kBlocks; ++i) free(blocks[i]);
}

static void on_thread(void* (*function)(void*)) {
  CHECK(pthread_join(start_thread(function, NULL), NULL) == 0);
}

static void leak(void) {
  fill_third();
  LEAKED(fill_third);
}

static void* swap_blocks(void* unused) {
  free_all();
  fill_second();
  return unused;
}

static void other_thread(void) {
  fill_first();
  on_thread(swap_blocks);
  leak();
  FREED(fill_first);
  LEAKED(fill_second);
}

static void ended_thread(void) {
  on_thread(swap_blocks);
  free_all();
  FREED(fill_second);
}

// It waits for the last round of destructors, by which prof's own has run.
static pthread_key_t key;
static void destroy(void* value) {
  static int rounds;
  if (++rounds < 4) {
    pthread_setspecific(key, value);
  } else {
    free_all();
  }
}

static void* fill_for_destructor(void* unused) {
  fill_first();
  CHECK(pthread_key_create(&key, destroy) == 0 && pthread_setspecific(key, blocks) == 0);
  return unused;
}

static void tls_destructor(void) {
  on_thread(fill_for_destructor);
  FREED(fill_first);
}

static sem_t notified;
static void notify(union sigval value) {
  swap_blocks(value.sival_ptr);
  sem_post(&notified);
}

// libc starts this thread without pthread_create.
static void hidden_thread(void) {
  fill_first();
  struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notify};
  timer_t timer;
  CHECK(sem_init(&notified, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
  CHECK(sem_wait(&notified) == 0);
  FREED(fill_first);
}

static void forked(void) {
  fill_first();
  const pid_t child = fork();
  if (child == 0) {
    swap_blocks(NULL);
    free_all();
    leak();
    _exit(0);
  }
  reap(child);
  LEAKED(fill_first);
  FREED(fill_second);
}

static void raw_fork(void) {
  fill_first();
  const pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (child == 0) {
    swap_blocks(NULL);
    _exit(0);
  }
  reap(child);
  leak();
  LEAKED(fill_first);
}

static void become(const char* scene) { execl(arguments[0], arguments[0], scene, NULL); }

// This child shares the heap, so what it frees is gone.
static void vforked(void) {
  fill_first();
  const pid_t child = vfork();
  if (child == 0) {
    free_all();
    become("leak");
    _exit(1);
  }
  reap(child);
  fill_second();
  FREED(fill_first);
  LEAKED(fill_second);
}

static void replaced(void) {
  fill_first();
  FREED(fill_first);
  become("leak");
  FAIL("cannot exec");
}

static void failed_exec(void) {
  fill_first();
  execl("/", "/", NULL);
  leak();
  LEAKED(fill_first);
}

static void in_handler(int number) {
  fill_first();
  USE(number);
}

static void signal_handler(void) {
  static char stack[1 << 16];
  CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
  for (int flags = 0; flags <= SA_ONSTACK; flags += SA_ONSTACK) {
    handle(SIGUSR1, in_handler, flags);
    raise(SIGUSR1);
  }
  free_all();
  state_truth("in_handler", 2 * (size_t)kBlocks, 2 * (size_t)kBytes, kBytes);
}

// musl has no makecontext.
static void small_stack(void) {
#ifdef __GLIBC__
  static ucontext_t caller, coroutine;
  CHECK(getcontext(&coroutine) == 0);
  coroutine.uc_stack = (stack_t){.ss_sp = guarded(page_bytes()), .ss_size = 2048};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, fill_first, 0);
  CHECK(swapcontext(&caller, &coroutine) == 0);
  LEAKED(fill_first);
#endif
  leak();
}

static void data_limit(void) {
  CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){32 << 20, 32 << 20}) == 0);
  free(used(malloc(16 << 20)));
  become("leak");
  FAIL("cannot exec");
}

// A new mapping is zero already, so calloc need not touch it.
NOINLINE static void large_calloc(void) {
  const size_t size = 8192 * page_bytes();
  char* block = used(calloc(1, size));
  unsigned char resident[4096];
  CHECK(mincore(whole_page_in(block + size / 4), sizeof resident * page_bytes(), resident) == 0);
  CHECK(memchr(resident, 1, sizeof resident) == NULL && block[0] == 0 && block[size - 1] == 0);
  state_truth(__func__, 1, size, size);
}

static void killed(void) {
  fill_first();
  free_all();
  FREED(fill_first);
  leak();
  raise(SIGKILL);
}

static void labelled(void) {
  prof_set_label("request", "freed");
  fill_first();
  prof_set_label("request", "kept");
  swap_blocks(NULL);
  prof_set_label("request", NULL);
  leak();
}

// Its arguments are a library, and "lazy", "now" or "deep".
static void plugin(void) {
  int flags = strcmp(arguments[3], "now") == 0 ? RTLD_NOW : RTLD_LAZY;
#ifdef __GLIBC__
  if (strcmp(arguments[3], "deep") == 0) flags |= RTLD_DEEPBIND;
#endif
  void (*function)(void);
  *(void**)&function = used(dlsym(used(dlopen(arguments[2], flags)), "in_plugin"));
  function();
}

NOINLINE static void overflow_ring(void) {
  for (int i = 0; i < 300000; ++i) free(used(malloc(64 << 10)));
}

// Goes on once the file "go" exists.
static void flood(void) {
  leak();
  fill_first();
  FREED(fill_first);
  while (access("go", F_OK) != 0) usleep(1000);
  overflow_ring();
  free_all();
  ok();
}

static void touch_megabytes(size_t count) {
  const size_t size = count << 20;
  char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED);
  madvise(memory, size, MADV_NOHUGEPAGE);  // so that each page faults
  memset(memory, 1, size);
  munmap(memory, size);
}

static void touch_less(void) { touch_megabytes(16); }

static void touch_then_exec(void) {
  touch_megabytes(64);
  become("touch_less");
  FAIL("cannot exec");
}

static void touch_then_die(void) {
  const size_t size = 300 << 20;
  char* memory = used(malloc(size));
  madvise(whole_page_in(memory), size - page_bytes(), MADV_NOHUGEPAGE);
  memset(memory, 1, size);
  raise(SIGKILL);
}

int main(int argc, char** argv) {
  // clang-format off
#define SCENE(name) {#name, name}
  static const struct {
    const char* name;
    void (*play)(void);
  } scenes[] = {SCENE(leak), SCENE(other_thread), SCENE(ended_thread), SCENE(tls_destructor),
                SCENE(hidden_thread), SCENE(forked), SCENE(raw_fork), SCENE(vforked), SCENE(replaced),
                SCENE(failed_exec), SCENE(signal_handler), SCENE(small_stack), SCENE(data_limit),
                SCENE(large_calloc), SCENE(killed), SCENE(labelled), SCENE(plugin), SCENE(flood),
                SCENE(touch_less), SCENE(touch_then_exec), SCENE(touch_then_die)};
  // clang-format on
  arguments = argv;
  for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; ++i) {
    if (strcmp(argv[1], scenes[i].name) != 0) continue;
    scenes[i].play();
    return 0;
  }
  FAIL("no such scene");
}
