// Both ends of the ring, with and without damage to what they share.
#include "collector/recording/thread_rings.h"
#include "tests/recording/exercises.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const bool hostile : {false, true}) prof::test::RingExercise().run({data, size}, hostile);
  return 0;
}
