// Starts a daemon in the classic way: two forks, a new session, every descriptor closed, then exec. It
// waits for end of file on pipes, which comes only if nobody else keeps them open.
// expect: main;serve;burn
#include "common.h"

NOINLINE static void serve(void) {
  burn(100);
  KEEP();
}

static void become_daemon(char* name, int done) {
  if (setsid() < 0 || chdir("/") < 0 || fork() != 0) _exit(0);
  dup2(done, STDOUT_FILENO);
  close(STDIN_FILENO);
  closefrom(STDERR_FILENO);
  execl("/proc/self/exe", name, "serve", (char*)NULL);
  _exit(127);
}

int main(int argc, char** argv) {
  if (argc > 1) {
    const int input = open("/dev/null", O_RDONLY), errors = open("/dev/null", O_WRONLY);
    serve();
    return printf("%d %d", input, errors) < 0;
  }
  int done[2];
  char reply[16] = "";
  CHECK(pipe(done) == 0);
  const pid_t pid = fork();
  if (pid == 0) become_daemon(argv[0], done[1]);
  close(done[1]);
  reap(pid);
  CHECK(read(done[0], reply, sizeof reply - 1) > 0);
  if (strcmp(reply, "0 2") != 0) FAIL("the daemon's first descriptors were %s", reply);
  CHECK(read(done[0], reply, 1) == 0);
  return ok();
}
