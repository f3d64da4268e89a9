#include "collector/symbols/symbolizer.h"

#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <future>

#include "collector/base/clock.h"
#include "collector/base/shortage.h"
#include "collector/base/thread.h"
#include "collector/symbols/symbolizer_worker.h"

namespace prof::symbols {
namespace {

// Requests gather for this long: a wake-up, with its cold caches, costs as much as symbolizing a hundred
// addresses. Much longer, and the file's flushes would hold many locations that have no name yet.
constexpr std::chrono::milliseconds kBatchInterval{300};
// How long generated code can go by the name of the code that it replaced.
constexpr std::chrono::milliseconds kJitPollInterval{50};
constexpr std::chrono::milliseconds kProgressInterval{100};
// Memory is freed even if no task comes.
constexpr std::chrono::minutes kIdleInterval{1};

// A std::function must be copyable, and a descriptor is not.
std::shared_ptr<Descriptor> shared_descriptor(Descriptor file) {
  return std::make_shared<Descriptor>(std::move(file));
}

}  // namespace

Symbolizer::Symbolizer(RowQueue& rows, SymbolOptions options, bool carries_locations)
    : worker_(std::make_unique<SymbolizerWorker>(rows, std::move(options), carries_locations)),
      thread_(start_thread([this] { run(); })) {}

Symbolizer::~Symbolizer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Symbolizer::post(Task task, Urgency urgency) {
  bool wake = urgency == Urgency::now;
  {
    const std::lock_guard lock(mutex_);
    urgent_ = urgent_ || wake;
    wake = wake || std::exchange(idle_, false);
    tasks_.push_back(std::move(task));
  }
  if (wake) wake_.notify_one();
}

// Returns the future result of a task that runs after all that were posted before.
template <class Question>
auto Symbolizer::ask(Question question) {
  const auto task = std::make_shared<std::packaged_task<decltype(question())()>>(std::move(question));
  auto result = task->get_future();
  post([task] { (*task)(); }, Urgency::now);
  return result;
}

ModuleId Symbolizer::new_module() {
  const ModuleId id = module_ids_.next([this] { return live_modules_; });
  live_modules_.insert(id);
  return id;
}

std::vector<LocationId> Symbolizer::begin_generation(Task after_last_rows,
                                                     std::span<const LocationId> carried) {
  auto old_by_address = std::exchange(by_address_, {});
  const std::vector<CodePoint> old_points = std::exchange(points_, {});
  const auto old_given = std::exchange(given_, {});
  const std::vector<LocationId> old_given_locations = std::exchange(given_locations_, {});
  {
    const std::lock_guard lock(mutex_);
    for (const CodePoint& point : std::exchange(retired_, {}))
      old_by_address[point.module].erase(point.address);
    ++generation_;
  }

  // Later samples at the same places must find these locations, or each generation would add its own.
  std::vector<LocationId> ids(carried.size(), kNone);
  std::vector<LocationId> copied;
  for (size_t index = 0; index < carried.size(); ++index) {
    CodePoint point = old_points.at(carried[index]);
    const auto id = static_cast<LocationId>(points_.size());
    if (point.address < old_given.size() && old_given_locations[point.address] == carried[index]) {
      point.address = given_.id(old_given[static_cast<uint32_t>(point.address)]);
      given_locations_.push_back(id);
    } else if (point.time_ns == 0) {
      by_address_[point.module][point.address] = id;
    } else if (const auto& known = old_by_address[point.module];
               known.contains(point.address) && known.at(point.address) == carried[index]) {
      continue;  // generated code that is still there is named afresh, and so watched
    }
    points_.push_back(point);
    copied.push_back(carried[index]);
    ids[index] = id;
  }
  // One task, so that no poll writes a row between the steps.
  const auto change = [this, after_last_rows = std::move(after_last_rows), copied = std::move(copied)] {
    attempt([this] { worker_->begin_batch(); });
    if (after_last_rows) attempt(after_last_rows);
    locations_done_ = copied.size();
    worker_->begin_generation(copied);
  };
  post(change, Urgency::now);
  for (size_t index = 0; index < carried.size(); ++index) {
    if (ids[index] == kNone) ids[index] = locate(old_points[carried[index]]);
  }
  return ids;
}

std::vector<std::string> Symbolizer::warnings_so_far() { return worker_->warnings(); }

ModuleId Symbolizer::add_module(std::string path, std::string build_id, Descriptor file,
                                ProgramFolders folders, bool holds_interpreter) {
  const ModuleId id = new_module();
  const Module module{
      .path = std::move(path), .build_id = std::move(build_id), .holds_interpreter = holds_interpreter};
  post([this, id, module] { worker_->add_module(id, module); });
  reopen_module(id, std::move(file), std::move(folders));
  return id;
}

void Symbolizer::reopen_module(ModuleId module, Descriptor file, ProgramFolders folders) {
  const FileStamp stamp = stamp_of(file);
  post([this, module, stamp, held = shared_descriptor(std::move(file)), folders = std::move(folders)] {
    worker_->open_module(module, std::move(*held), stamp, folders);
  });
}

void Symbolizer::close_module(ModuleId module) {
  post([this, module] { worker_->close_module(module); }, Urgency::now);
}

void Symbolizer::forget_module(ModuleId module) {
  live_modules_.erase(module);
  post([this, module] { worker_->forget_module(module); });
}

ModuleId Symbolizer::add_jit(const JitProcess& process) {
  const ModuleId id = new_module();
  // At once, while /proc can still say where the process's /tmp is.
  post([this, id, process] { worker_->add_jit(id, process); }, Urgency::now);
  return id;
}

void Symbolizer::add_jitdump(ModuleId jit, Descriptor file) {
  post([this, jit, held = shared_descriptor(std::move(file))] {
    worker_->add_jitdump(jit, std::move(*held));
  });
}

void Symbolizer::end_jit(ModuleId jit) {
  live_modules_.erase(jit);
  // At once, because after an exec the next image writes a map of the same name.
  post([this, jit] { worker_->end_jit(jit); }, Urgency::now);
}

LocationId Symbolizer::locate(CodePoint point) {
  auto& known = by_address_[point.module];
  const auto [found, added] = known.try_emplace(point.address, static_cast<LocationId>(points_.size()));
  if (added) {
    points_.push_back(point);
    const auto symbolize = [this, point, id = found->second] {
      worker_->write_location(id, point, detail_);
      locations_done_ = id + 1;
    };
    // Opening a module is the slow part, and is best done before the file changes or the program ends.
    post(symbolize, known.size() == 1 ? Urgency::now : Urgency::batched);
  }
  return found->second;
}

LocationId Symbolizer::locate_jit(ModuleId jit, RuntimeAddress address, int64_t monotonic_ns) {
  if (has_retired_.load(std::memory_order_relaxed)) {
    const std::lock_guard lock(mutex_);
    for (const CodePoint& point : std::exchange(retired_, {})) by_address_[point.module].erase(point.address);
    has_retired_ = false;
  }
  return locate({jit, address.value, monotonic_ns});
}

LocationId Symbolizer::locate_marker(Marker marker, const std::string& detail) {
  return locate_given("[prof]", ModuleKind::synthetic, marker_function(marker, detail), 0);
}

LocationId Symbolizer::locate_interpreted(std::string_view module, Function function, uint32_t line) {
  function.kind = FrameKind::interpreted;
  return locate_given(module, ModuleKind::interpreted, std::move(function), line);
}

LocationId Symbolizer::locate_given(std::string_view path, ModuleKind kind, Function function,
                                    uint32_t line) {
  auto module = given_modules_.find(path);
  if (module == given_modules_.end()) module = given_modules_.emplace(path, new_module()).first;
  function.module = module->second;
  const auto [index, is_new] = given_.intern({function, line});
  if (is_new) {
    given_locations_.push_back(static_cast<LocationId>(points_.size()));
    points_.push_back({function.module, index});
    const Module record{.path = module->first,
                        .kind = kind,
                        .has_symbols = true,
                        .has_lines = kind == ModuleKind::interpreted};
    post(
        [this, id = given_locations_.back(), record, frame = SymbolizedFrame{function, function.file, line}] {
          worker_->write_given(id, record, frame);
        });
  }
  return given_locations_[index];
}

SymbolizedFrames Symbolizer::names_of(LocationId location) {
  if (const uint64_t index = points_.at(location).address;
      index < given_.size() && given_locations_[index] == location) {
    auto [function, line] = given_[static_cast<uint32_t>(index)];
    function.module = kNone;
    return {{function, function.file, line}};
  }
  return ask([this, point = points_.at(location)] { return worker_->frames_at(point, SymbolDetail::lines); })
      .get();
}

void Symbolizer::catch_up(const Progress& progress) {
  const auto done = ask([this] {
    if (detail_.exchange(SymbolDetail::lines) == SymbolDetail::symbols) {
      worker_->warn(
          "symbolizing was cut short: some frames were recorded without lines and inlined functions, which "
          "prof symbolize adds");
    }
  });
  while (done.wait_for(kProgressInterval) != std::future_status::ready) {
    if (progress && !progress(locations_done_, points_.size())) detail_ = SymbolDetail::symbols;
  }
  detail_ = SymbolDetail::lines;
}

std::vector<std::string> Symbolizer::finish(const Progress& progress) {
  catch_up(progress);
  return ask([this] { return worker_->warnings(); }).get();
}

void Symbolizer::run() {
  block_asynchronous_signals();
  pthread_setname_np(pthread_self(), "prof-names");
  while (!stopping_) {
    const std::vector<Task> batch = wait_for_batch();
    const int64_t began_ns = monotonic_now_ns();
    attempt([this] { worker_->begin_batch(); });
    for (const Task& task : batch) {
      if (stopping_) return;
      attempt(task);
    }
    attempt([&] { worker_->end_batch(began_ns); });
  }
}

std::vector<Symbolizer::Task> Symbolizer::wait_for_batch() {
  std::unique_lock lock(mutex_);
  attempt([this] {
    const std::vector<CodePoint> retired = worker_->take_retired();
    if (worker_->generation() == generation_) std::ranges::copy(retired, std::back_inserter(retired_));
  });
  has_retired_ = !retired_.empty();
  const auto gather = [&] {
    wake_.wait_for(lock, worker_->watching() ? kJitPollInterval : kBatchInterval,
                   [&] { return stopping_ || urgent_; });
  };
  gather();
  if (tasks_.empty() && !worker_->watching()) {
    idle_ = true;
    wake_.wait_for(lock, kIdleInterval, [&] { return stopping_ || !tasks_.empty(); });
    idle_ = false;
    gather();
  }
  urgent_ = false;
  return std::exchange(tasks_, {});
}

// An exception that left the thread would end the collector.
void Symbolizer::attempt(const Task& task) noexcept try {
  try {
    task();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    worker_->warn(std::string("some names are missing: ") + error.what());
  }
} catch (const std::bad_alloc&) {
  note_if_shortage(ENOMEM);
}

}  // namespace prof::symbols
