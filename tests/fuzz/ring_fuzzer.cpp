// Both ends of the ring, with and without damage to what they share.
#include "collector/capture/thread_rings.h"
#include "tests/capture/exercises.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const bool hostile : {false, true}) prof::test::RingExercise().run({data, size}, hostile);
  return 0;
}
