// Labels its work from plain C.
#include <stdio.h>
#include <time.h>

#include "preload/prof.h"

int main(void) {
  prof_set_label("language", "C");
  while (clock() < CLOCKS_PER_SEC / 5) {
  }
  puts(dlerror() == NULL ? "ok" : "prof.h left a loader error behind");
  return 0;
}
