#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "collector/base/address.h"
#include "collector/base/descriptor.h"
#include "collector/base/id_counter.h"
#include "collector/profile/row_hashes.h"
#include "collector/profile/row_queue.h"
#include "collector/symbols/names.h"

namespace prof::symbols {

class SymbolizerWorker;

// Gives out module and location ids at once, and symbolizes them on a thread of its own, which writes every
// Module, Function and Location row of the profile. All methods are for one draining thread at a time,
// unless they say otherwise. Only the last three wait for the other thread.
class Symbolizer {
 public:
  using Task = std::function<void()>;
  enum class Urgency : uint8_t { batched, now };

  // The queue must outlive the Symbolizer. Only one that `carries_locations` can keep any for a new
  // generation.
  Symbolizer(RowQueue& rows, SymbolOptions options, bool carries_locations = false);
  // Drops the work that has not begun.
  ~Symbolizer();

  // Call once for each distinct file; it is not read until an address in it is located. `build_id` is hex,
  // or empty. `file` may be invalid, and then only debug files can give names. Pass the vDSO in a memfd.
  ModuleId add_module(std::string path, std::string build_id, Descriptor file, ProgramFolders folders = {},
                      bool holds_interpreter = false);
  // Closes the module's files and frees what was read from them, once its locations so far are symbolized.
  // Reopen it, with the same file, before locating more.
  void close_module(ModuleId module);
  void reopen_module(ModuleId module, Descriptor file, ProgramFolders folders = {});
  // The module is closed, and will not be reopened.
  void forget_module(ModuleId module);

  // Stands for all code of one process image that lies outside ELF files. Call it when the first such frame
  // or a jitdump is seen: the perf map is watched from then until end_jit.
  ModuleId add_jit(const JitProcess& process);
  // Hands over the jit-PID.dump that the process has mapped.
  void add_jitdump(ModuleId jit, Descriptor file);
  // The image has exited or called exec. Its files are read a last time.
  void end_jit(ModuleId jit);

  // Runs the task on the other thread, after all that was asked so far.
  void afterwards(Task task, Urgency urgency = Urgency::batched) { post(std::move(task), urgency); }
  // Location and function ids count from 0 again. Module ids stay, and a module's row is written again with
  // its first location. The task runs on the other thread, between the rows of the two generations. Gives the
  // new ids of the `carried` locations, which keep their names though their code may be gone.
  std::vector<LocationId> begin_generation(Task after_last_rows = {},
                                           std::span<const LocationId> carried = {});
  size_t location_count() const { return points_.size(); }  // in this generation
  // Only for a task to call. Lines for Summary::warnings, about the generation that the task was posted in.
  std::vector<std::string> warnings_so_far();

  // Each costs a lookup after the first call. Give a return address less one.
  LocationId locate(ModuleId module, ElfAddress address) { return locate({module, address.value}); }
  // Do not cache the result: an address gets a new location when other code takes its place.
  // `monotonic_ns` is the sample's time on CLOCK_MONOTONIC.
  LocationId locate_jit(ModuleId jit, RuntimeAddress address, int64_t monotonic_ns);
  LocationId locate_marker(Marker marker, const std::string& detail = "");
  // `module` is that of all the language's scripts, such as "[python]".
  LocationId locate_interpreted(std::string_view module, Function function, uint32_t line);

  // Waits until the location is symbolized. Never empty. In a closed module it gives only the module's name.
  SymbolizedFrames names_of(LocationId location);

  // Called about ten times a second during a wait. Returning false gives the remaining locations
  // their names from symbol tables alone, which is quick.
  using Progress = std::function<bool(size_t done, size_t total)>;

  // Waits until the JIT files are read to their ends and every location so far is symbolized and written.
  void catch_up(const Progress& progress = {});
  // Catches up, and returns lines for Summary::warnings.
  std::vector<std::string> finish(const Progress& progress = {});

 private:
  ModuleId new_module();
  LocationId locate(CodePoint point);
  LocationId locate_given(std::string_view path, ModuleKind kind, Function function, uint32_t line);
  void post(Task task, Urgency urgency = Urgency::batched);
  template <class Question>
  auto ask(Question question);

  // These run on the symbolizer's thread.
  void run();
  std::vector<Task> wait_for_batch();
  void attempt(const Task& task) noexcept;

  // Only the draining thread uses these.
  std::unordered_map<ModuleId, std::unordered_map<uint64_t, LocationId>> by_address_;
  std::vector<CodePoint> points_;  // by location
  // Frames that come with their names, and their lines. A point's address is the index here.
  Interner<std::pair<Function, uint32_t>> given_;
  std::vector<LocationId> given_locations_;
  std::map<std::string, ModuleId, std::less<>> given_modules_;  // by path
  IdCounter module_ids_;
  std::unordered_set<ModuleId> live_modules_;

  std::mutex mutex_;  // guards the next five, and is never held while a task runs
  std::vector<Task> tasks_;
  std::vector<CodePoint> retired_;
  uint64_t generation_ = 0;  // the other thread may still be in an earlier one
  bool urgent_ = false;
  bool idle_ = false;  // the thread waits for any task at all
  std::condition_variable wake_;
  std::atomic<bool> has_retired_ = false;  // a hint: the mutex orders retired_ itself
  std::atomic<bool> stopping_ = false;
  std::atomic<SymbolDetail> detail_ = SymbolDetail::lines;
  std::atomic<size_t> locations_done_ = 0;

  const std::unique_ptr<SymbolizerWorker> worker_;  // only the symbolizer's thread uses it
  std::thread thread_;                              // last, so that it starts when the rest exists
};

}  // namespace prof::symbols
