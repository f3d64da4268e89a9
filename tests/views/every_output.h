#pragma once

#include <string_view>

#include "collector/base/error.h"
#include "collector/profile/file/framing.h"
#include "collector/profile/reader.h"
#include "collector/views/export.h"
#include "collector/views/info.h"
#include "collector/views/report.h"

namespace prof::test {

// Runs every view and format. Only a pattern that matches no sampled function may fail.
inline void write_every_output(const Profile& profile, Output& out) {
  Printer printer(out, {.columns = 60});
  const std::string metric = profile.summary.wall ? "wall" : "cpu";
  print_info(profile, printer);
  write_info_json(profile, out);
  print_report(profile, {.selection = {.from_ns = 0, .hide_idle = true}}, printer);
  print_report(profile,
               {.selection = {metric}, .tree = true, .group_by = "thread", .locks = true, .spans = true},
               printer);
  try {
    print_report(profile, {.callers = "*", .source = "*"}, printer);
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with("no sampled function")) throw;
  }
  for (const auto write : {write_folded, write_pprof, write_firefox, write_speedscope, write_svg}) {
    write(profile, {.selection = {metric}}, out);
  }
}

// Gives the message a true checksum, so that arbitrary bytes reach the decoder.
inline Profile profile_of_message(std::string_view message) {
  return parse_profile(file_header() + frame_chunk(message), "input");
}

}  // namespace prof::test
