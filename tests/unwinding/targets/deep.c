// Stops in the depths of a recursion of the smallest frames that there are.
#include <signal.h>
#include <stdlib.h>

#include "target.h"

NOINLINE static void descend(long depth) {
  if (depth == 0) {
    raise(SIGTRAP);
  } else {
    descend(depth - 1);
  }
  KEEP();
}

int main(int count, char** arguments) {
  descend(strtol(arguments[count - 1], NULL, 10));
  return 0;
}
