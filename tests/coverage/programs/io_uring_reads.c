// Nearly all its CPU time is used by the kernel threads that serve its io_uring requests.
#include "tests/programs/common.h"

#include <liburing.h>

static char buffer[1 << 22];

int main(void) {
  struct io_uring ring;
  const int fd = open("/dev/urandom", O_RDONLY);
  if (io_uring_queue_init(8, &ring, 0) != 0) skip_for_machine("io_uring is forbidden here");
  for (const clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;) {
    struct io_uring_sqe* request = io_uring_get_sqe(&ring);
    struct io_uring_cqe* reply = NULL;
    io_uring_prep_read(request, fd, buffer, sizeof buffer, 0);
    request->flags |= IOSQE_ASYNC;
    CHECK(io_uring_submit(&ring) == 1 && io_uring_wait_cqe(&ring, &reply) == 0 && reply->res > 0);
    io_uring_cqe_seen(&ring, reply);
  }
  usleep(200000);
  return ok();
}
