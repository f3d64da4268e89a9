#include "collector/profile/file/upgrade.h"

#include <elf.h>

#include <algorithm>

#include "collector/base/units.h"

namespace prof::inline profile {
namespace {

Marker marker_named(const std::string& name) {
  if (name.starts_with("[waiting: ")) return Marker::waiting;
  for (const Marker marker :
       {Marker::truncated, Marker::runnable, Marker::process_start, Marker::process_exit, Marker::profiler}) {
    if (name == marker_function(marker).name) return marker;
  }
  return Marker::none;
}

void upgrade_function(Function& function, ModuleKind module) {
  if (module == ModuleKind::jit) function.kind = FrameKind::generated;
  if (module == ModuleKind::synthetic) function.marker = marker_named(function.name);
  if (function.marker != Marker::none) function.kind = FrameKind::synthetic;
  const std::string& name = function.name;
  if (const size_t offset = name.rfind("+0x"); !function.named && offset != std::string::npos)
    parse_number(name.substr(offset + 3), function.start, 16);
}

// A file that was opened shows it by a name, or by a function that starts before a sampled address.
void mark_unopened_modules(Profile& profile) {
  for (Module& module : profile.modules) module.has_file_offsets = is_file(module) && !module.has_symbols;
  for (const Location& location : profile.locations) {
    if (location.module >= profile.modules.size() || location.frames.empty() ||
        location.frames.front().function >= profile.functions.size())
      continue;
    const Function& function = profile.functions[location.frames.front().function];
    if (function.named || function.start != location.address)
      profile.modules[location.module].has_file_offsets = false;
  }
}

}  // namespace

void upgrade_first_format(Profile& profile) {
  const auto is_wait = [](const Sample& sample) { return sample.metric == kWallMetric; };
  profile.metrics = time_metrics(profile.summary.wall || std::ranges::any_of(profile.samples, is_wait));
  for (Module& module : profile.modules) {
    if (module.kind != ModuleKind::synthetic) module.machine = EM_X86_64;
  }
  for (Function& function : profile.functions) {
    upgrade_function(
        function, function.module == kNone ? ModuleKind::synthetic : profile.modules[function.module].kind);
  }
  mark_unopened_modules(profile);
}

}  // namespace prof::inline profile
