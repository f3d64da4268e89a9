// What the collector reads from a profiled process: a ring's records, and /proc/PID/maps.
#include "collector/capture/record_parser.h"
#include "tests/capture/exercises.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  prof::test::exercise_record({data, size});
  prof::test::exercise_maps({reinterpret_cast<const char*>(data), size});
  return 0;
}
