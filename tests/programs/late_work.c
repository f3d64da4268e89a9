// Computes while things are being torn down: in thread-specific destructors on a stack that it unmaps right
// afterwards, under asynchronous cancellation, in an exit handler, and in a thread that outlives main.
// expect: on_exit_call;burn
// expect: cancelled;spin
#include "common.h"

enum { STACK = 128 << 10 };
static pthread_key_t key;
static _Atomic int spinning;

// Setting the value again has the destructor called in every round that the C library makes.
static void on_thread_end(void* value) {
  burn(2);
  pthread_setspecific(key, value);
}

static void* with_destructor(void* arg) {
  pthread_setspecific(key, &key);
  return arg;
}

NOINLINE static void* cancelled(void* arg) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (long long end = cpu_us() + 12000;; spinning = cpu_us() > end) spin(100000);
  return arg;
}

static void* straggler(void* arg) {
  burn(10000);
  return arg;
}

NOINLINE static void on_exit_call(void) {
  burn(60);
  ok();
}

int main(void) {
  CHECK(pthread_key_create(&key, on_thread_end) == 0);
  for (int i = 0; i < 5; i++) {
    pthread_attr_t attributes;
    pthread_t thread;
    char* stack = guarded(STACK);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK);
    CHECK(pthread_create(&thread, &attributes, with_destructor, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0 && munmap(stack, STACK) == 0);

    void* result;
    spinning = 0;
    thread = start_thread(cancelled, NULL);
    while (!spinning) usleep(1000);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
  }
  atexit(on_exit_call);
  start_thread(straggler, NULL);
  return 0;
}
