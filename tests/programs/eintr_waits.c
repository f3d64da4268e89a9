// Alternates short bursts of work with waits that the kernel never restarts after
// a signal handler, while a second thread computes. It handles no signals, so it does not retry.
// expect: main;serve;burn
#include "common.h"

#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>

static void* background(void* arg) {
  burn(250);
  return arg;
}

NOINLINE static void serve(int ep, sem_t* sem, int round) {
  struct timespec ts = {0, 200000};
  struct timeval tv = {0, 200};
  struct epoll_event ev;
  burn(0.3);
  switch (round % 5) {
    case 0:
      if (poll(NULL, 0, 1) < 0) FAIL("poll: %s", strerror(errno));
      break;
    case 1:
      if (select(0, NULL, NULL, NULL, &tv) < 0) FAIL("select: %s", strerror(errno));
      break;
    case 2:
      if (epoll_wait(ep, &ev, 1, 1) < 0) FAIL("epoll_wait: %s", strerror(errno));
      break;
    case 3:
      if (nanosleep(&ts, NULL) < 0) FAIL("nanosleep: %s", strerror(errno));
      break;
    default:
      clock_gettime(CLOCK_REALTIME, &ts);
      if ((ts.tv_nsec += 200000) >= 1000000000) ts.tv_sec++, ts.tv_nsec -= 1000000000;
      if (sem_timedwait(sem, &ts) < 0 && errno != ETIMEDOUT) FAIL("sem_timedwait: %s", strerror(errno));
  }
}

int main(void) {
  sem_t sem;
  int ep = epoll_create1(0);
  CHECK(ep >= 0 && sem_init(&sem, 0, 0) == 0);
  pthread_t t = start_thread(background, NULL);
  for (int i = 0; i < 800; i++) serve(ep, &sem, i);
  pthread_join(t, NULL);
  return ok();
}
