// Sends SIGURG to the whole process while only one thread accepts it, and uses it to break that thread out
// of a read, which works because the handler has no SA_RESTART.
// expect: main;sender_work;burn
#include "common.h"

static volatile int wrong_thread, interrupted;
static _Thread_local int is_reader;

static void on_urgent(int sig) { wrong_thread += sig == SIGURG && !is_reader; }

static void* reader(void* pipe_ends) {
  char byte;
  is_reader = 1;
  change_mask(SIG_UNBLOCK, SIGURG);
  interrupted = read(*(int*)pipe_ends, &byte, 1) < 0 && errno == EINTR;
  return NULL;
}

NOINLINE static void sender_work(void) {
  burn(80);
  KEEP();
}

int main(void) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  handle(SIGURG, on_urgent, 0);
  change_mask(SIG_BLOCK, SIGURG);
  pthread_t thread = start_thread(reader, ends);
  sender_work();
  CHECK(!interrupted);
  for (int i = 0; i < 2000 && !interrupted; i++) {
    kill(getpid(), SIGURG);
    usleep(5000);
  }
  if (wrong_thread) FAIL("the handler ran in a thread that blocks the signal");
  if (!interrupted) FAIL("the read was never interrupted");
  pthread_join(thread, NULL);
  return ok();
}
