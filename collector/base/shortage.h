// Running out of descriptors or memory shows as many kinds of failure, far from its cause. So it is noted
// where it happens, for the whole process and from any thread, and reported once.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

namespace prof::inline base {

// The key of shortage_count() among a profile's counters.
inline constexpr const char* kShortageCounter = "times that the collector ran out of descriptors or memory";

// Takes the errno of a failed call, and ignores those that are no shortage.
void note_if_shortage(int error) noexcept;

uint64_t shortage_count();

// A line for each thing that has run out, with its remedy.
std::vector<std::string> shortage_warnings();

// Its message, or "out of memory" for std::bad_alloc, whose own says nothing.
const char* cause_of(const std::exception& failure) noexcept;

}  // namespace prof::inline base
