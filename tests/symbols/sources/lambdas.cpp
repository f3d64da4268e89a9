// Each lambda stores a number of its own, so that no two are folded.
extern volatile int sink;

#ifdef OUT_OF_LINE
#define HOW __attribute__((noinline))
#else
#define HOW __attribute__((always_inline))
#endif

template <class Action>
static inline HOW void apply(Action action) {
  action();
  sink = 0;
}

void pipeline() {
  // clang-format off
  auto parse = []() HOW { sink = 1; }; auto render = []() HOW { sink = 2; };
  // clang-format on
  auto generic = [](auto value) HOW { sink = static_cast<int>(value * 3); };
  render();
  parse();
  generic(sink);
  {
    auto outer = []() HOW {
      []() HOW { sink = 4; }();
      sink = 5;
    };
    outer();
  }
  apply([]() HOW { sink = 6; });
  apply([]() HOW { sink = 7; });
}

// gcc's DWARF spells this instance "scale<long int>", and it is both inlined and called through a pointer.
template <class Number>
static inline __attribute__((always_inline)) void scale(Number value) {
  sink = static_cast<int>(value * 9);
}

auto scaler() {
  scale<long>(sink);
  return &scale<long>;
}
