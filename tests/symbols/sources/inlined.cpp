// Prints the ELF addresses of calls whose inlined callers the tests know. They find a line by its comment.
#include <link.h>
#include <stdio.h>

#define INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

NOINLINE int print_caller() {
  return printf("%lu\n",
                reinterpret_cast<unsigned long>(__builtin_return_address(0)) - 1 - _r_debug.r_map->l_addr);
}

namespace shapes {

template <class Size>
struct Square {
  Size side;
  INLINE Size area(int scale) const {      // declares area
    return side * scale + print_caller();  // in area
  }
};

static INLINE long measure(long side) {
  return Square<long>{side}.area(3) * 2;  // in measure
}

NOINLINE long total(long side, const char* label) {
  return measure(side) + label[0];  // in total
}

}  // namespace shapes

int main(int argc, char** argv) { return shapes::total(argc, argv[0]) == 0 ? 1 : 0; }
