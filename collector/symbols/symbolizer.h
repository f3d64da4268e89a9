#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/address.h"
#include "collector/base/descriptor.h"
#include "collector/profile/profile.h"
#include "collector/symbols/names.h"

namespace prof {

class ProfileWriter;

// Gives out module and location ids at once, and finds their names on a thread of its own, which writes
// every Module, Function and Location record of the profile. All methods are for one thread, the one that
// drains the rings. Only the last three wait for naming.
class Symbolizer {
 public:
  // The writer must outlive the Symbolizer.
  Symbolizer(ProfileWriter& writer, SymbolOptions options);
  Symbolizer(const Symbolizer&) = delete;
  Symbolizer& operator=(const Symbolizer&) = delete;
  ~Symbolizer();

  // Call once for each distinct file; it is not read until an address in it is located. `build_id` is hex,
  // or empty. `file` may be invalid, and then only debug files can give names. Pass the vDSO in a memfd.
  ModuleId add_module(std::string path, std::string build_id, Descriptor file);
  // Closes the module's files and frees what was read from them, once its locations so far are named. Reopen
  // it, with the same file, before locating more.
  void close_module(ModuleId module);
  void reopen_module(ModuleId module, Descriptor file);

  // Stands for all code of one process image that lies outside ELF files. Call it when the first such frame
  // or a jitdump is seen: the perf map is watched from then until end_jit.
  ModuleId add_jit(const JitProcess& process);
  // Hands over the jit-PID.dump that the process has mapped.
  void add_jitdump(ModuleId jit, Descriptor file);
  // The image has exited or called exec. Its files are read a last time.
  void end_jit(ModuleId jit);

  // Each costs a hash lookup after the first call. Give a return address less one.
  LocationId locate(ModuleId module, ElfAddress address);
  // Do not cache the result: an address gets a new location when other code takes its place.
  // `monotonic_ns` is the sample's time on CLOCK_MONOTONIC.
  LocationId locate_jit(ModuleId jit, RuntimeAddress address, int64_t monotonic_ns);
  LocationId locate_marker(Marker marker, const std::string& detail = "");

  // Waits until the location is named. Never empty. In a closed module it gives only the module's name.
  NamedFrames names_of(LocationId location);

  // Called about ten times a second during a wait. Returning false gives the remaining locations
  // their names from symbol tables alone, which is quick.
  using Progress = std::function<bool(size_t named, size_t total)>;

  // Waits until the JIT files are read to their ends and every location so far is named and written.
  void catch_up(const Progress& progress = {});
  // Catches up, and returns lines for Summary::warnings.
  std::vector<std::string> finish(const Progress& progress = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace prof
