// The instructions of functions with their values, for the terminal and the page.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/analysis/function_index.h"

namespace prof::views {

inline constexpr std::string_view kSkidNote =
    "A sample lands on the instruction after the slow one, so look just above a hot row too.";

struct ListingOptions {
  std::vector<std::string> folders;  // searched for source files first, and for binaries that have moved
  bool with_source = true;           // the text of lines, beside their numbers
  bool full_names = false;
  bool skips_cold = true;
  double least_share = 0.005;  // of the function's value, for an instruction to count as hot
};

struct Listing {
  struct Row {
    enum class Kind : uint8_t {
      part,     // a heading: the function, a clone of it, or one that it is inlined into
      source,   // a line of the function
      inlined,  // a line of a function inlined there
      instruction,
      gap,  // for what is skipped
    };

    Kind kind;
    std::string text;  // safe
    analysis::Cost cost;
    uint64_t address = 0;  // of an instruction
  };

  std::vector<Row> rows;
  // Why some or all of its code is not there. Each completes "No instructions: ".
  std::vector<std::string> problems;
  std::vector<std::string> newer_files;  // sources that have changed since the recording
};

// One for each of the keys. No frame is folded, so `self` is what ran in the instruction itself.
std::vector<Listing> list_assembly(const Profile& profile, std::span<const Sample> samples,
                                   const analysis::FunctionIndex& functions,
                                   std::span<const analysis::Key> keys, const ListingOptions& options);

}  // namespace prof::views
