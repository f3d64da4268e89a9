#include <cstddef>
#include <cstdint>

#include "collector/unwinding/unwinder.h"
#include "tests/unwinding/hostile_input.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  prof::test::unwind_through_bytes(std::as_bytes(std::span(data, size)));
  return 0;
}
