// Tags a buffer on its stack with a memory protection key that the thread may use. A signal handler
// starts with every key but the default one denied.
// expect: main;with_secret;burn
#include "common.h"

NOINLINE static void with_secret(void) {
  char room[3 * page_bytes()], *page = whole_page_in(room);
  int key = pkey_alloc(0, 0);
  if (key < 0) skip_for_machine("the CPU or kernel has no memory protection keys");
  CHECK(pkey_mprotect(page, page_bytes(), PROT_READ | PROT_WRITE, key) == 0);
  memset(page, 7, page_bytes());
  USE(page);
  burn(300);
  CHECK(page[100] == 7);
  CHECK(pkey_mprotect(page, page_bytes(), PROT_READ | PROT_WRITE, 0) == 0);
}

int main(void) {
  with_secret();
  return ok();
}
