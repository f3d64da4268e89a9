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
  views::Printer printer(out, {.columns = 60});
  const std::string metric = profile.summary.wall ? "wall" : "cpu";
  views::print_info(profile, printer);
  views::write_info_json(profile, out);
  views::print_report(profile, {.selection = {.from_ns = 0, .hide_idle = true}}, printer);
  views::print_report(
      profile, {.selection = {metric}, .tree = true, .group_by = "thread", .locks = true, .spans = true},
      printer);
  try {
    views::print_report(profile, {.callers = "*", .source = "*"}, printer);
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with("no sampled function")) throw;
  }
  for (const Metric& each : profile.metrics) {
    if (each.heap == HeapMeasure::none) continue;
    views::print_report(
        profile, {.selection = {each.name}, .tree = true, .group_by = "thread", .growth = true}, printer);
    views::export_pprof(profile, {.selection = {each.name}}, out);
  }
  for (const auto write : {views::write_folded, views::write_pprof, views::write_firefox,
                           views::write_speedscope, views::write_svg}) {
    write(profile, {.selection = {metric}}, out);
  }
}

// Gives the message a true checksum, so that arbitrary bytes reach the decoder.
inline Profile profile_of_message(std::string_view message) {
  return parse_profile(file_header() + frame_chunk(message), "input");
}

}  // namespace prof::test
