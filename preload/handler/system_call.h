#pragma once

#include <array>
#include <cstdint>
#include <ctime>
#include <type_traits>

#include "preload/shared/kernel_abi.h"

namespace prof {

using CallArguments = std::array<long, 6>;

// Makes a system call unless a seccomp filter of the program would object. Gives -errno on failure, and
// leaves errno alone.
long checked_system_call(long number, const CallArguments& arguments);

template <class T>
long to_word(T value) {
  if constexpr (std::is_null_pointer_v<T>) {
    return 0;
  } else if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<long>(value);
  } else {
    return static_cast<long>(value);
  }
}

template <class T = char>
T* to_pointer(uint64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): addresses are our trade
}

template <class T>
uint64_t address_of(T* pointer) {
  return reinterpret_cast<uint64_t>(pointer);
}

constexpr uint64_t round_down(uint64_t value, uint64_t unit) { return value & ~(unit - 1); }
constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return round_down(value + unit - 1, unit); }

template <class... Arguments>
long sys(long number, Arguments... arguments) {
  return checked_system_call(number, {to_word(arguments)...});
}

// 0 where the clock may not be read.
inline int64_t read_clock_ns(clockid_t clock) {
  timespec time{};
  if (sys(SYS_clock_gettime, clock, &time) < 0) return 0;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

inline int64_t now_ns() { return read_clock_ns(CLOCK_MONOTONIC); }

}  // namespace prof
