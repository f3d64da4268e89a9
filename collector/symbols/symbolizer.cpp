#include "collector/symbols/symbolizer.h"

#include <future>
#include <unordered_map>

#include "collector/symbols/naming_thread.h"

namespace prof {
namespace {

constexpr std::chrono::milliseconds kNamingProgressInterval{100};

// A std::function must be copyable, and a descriptor is not.
std::shared_ptr<Descriptor> shared_descriptor(Descriptor file) {
  return std::make_shared<Descriptor>(std::move(file));
}

}  // namespace

struct Symbolizer::State {
  State(ProfileWriter& writer, SymbolOptions options) : thread(writer, std::move(options)) {}

  ModuleId new_module() {
    by_address.emplace_back();
    return static_cast<ModuleId>(by_address.size() - 1);
  }

  LocationId locate(CodePoint point) {
    auto& known = by_address.at(point.module);
    const auto [found, added] = known.try_emplace(point.address, static_cast<LocationId>(points.size()));
    if (added) {
      points.push_back(point);
      const auto name = [this, point, id = found->second](NamingWork& work) {
        work.write_location(id, point, detail);
        named = id + 1;
      };
      // Opening a module is the slow part, and is best done before the file changes or the program ends.
      thread.post(name, known.size() == 1 ? NamingThread::Urgency::now : NamingThread::Urgency::batched);
    }
    return found->second;
  }

  // Runs the function on the thread, after all that was posted before.
  template <class Function>
  auto ask(Function function) {
    using Result = std::invoke_result_t<Function, NamingWork&>;
    const auto task = std::make_shared<std::packaged_task<Result(NamingWork&)>>(std::move(function));
    auto result = task->get_future();
    thread.post([task](NamingWork& work) { (*task)(work); }, NamingThread::Urgency::now);
    return result;
  }

  std::vector<std::unordered_map<uint64_t, LocationId>> by_address;  // by module
  std::vector<CodePoint> points;                                     // by location
  std::map<std::string, LocationId, std::less<>> synthetic;
  ModuleId synthetic_module = kNone;
  std::atomic<NameDetail> detail = NameDetail::lines;
  std::atomic<size_t> named = 0;
  NamingThread thread;  // last, so that it stops before the rest goes
};

Symbolizer::Symbolizer(ProfileWriter& writer, SymbolOptions options)
    : state_(std::make_unique<State>(writer, std::move(options))) {}

Symbolizer::~Symbolizer() = default;

ModuleId Symbolizer::add_module(std::string path, std::string build_id, Descriptor file) {
  const ModuleId id = state_->new_module();
  state_->thread.post([id, module = Module{std::move(path), std::move(build_id)}](NamingWork& work) {
    work.add_module(id, module);
  });
  reopen_module(id, std::move(file));
  return id;
}

void Symbolizer::reopen_module(ModuleId module, Descriptor file) {
  const FileStamp stamp = stamp_of(file);
  state_->thread.post([module, stamp, held = shared_descriptor(std::move(file))](NamingWork& work) {
    work.open_module(module, std::move(*held), stamp);
  });
}

void Symbolizer::close_module(ModuleId module) {
  state_->thread.post([module](NamingWork& work) { work.close_module(module); }, NamingThread::Urgency::now);
}

ModuleId Symbolizer::add_jit(const JitProcess& process) {
  const ModuleId id = state_->new_module();
  // At once, while /proc can still say where the process's /tmp is.
  state_->thread.post([id, process](NamingWork& work) { work.add_jit(id, process); },
                      NamingThread::Urgency::now);
  return id;
}

void Symbolizer::add_jitdump(ModuleId jit, Descriptor file) {
  state_->thread.post([jit, held = shared_descriptor(std::move(file))](NamingWork& work) {
    work.add_jitdump(jit, std::move(*held));
  });
}

void Symbolizer::end_jit(ModuleId jit) {
  // At once, because after an exec the next image writes a map of the same name.
  state_->thread.post([jit](NamingWork& work) { work.end_jit(jit); }, NamingThread::Urgency::now);
}

LocationId Symbolizer::locate(ModuleId module, ElfAddress address) {
  return state_->locate({module, address.value});
}

LocationId Symbolizer::locate_jit(ModuleId jit, RuntimeAddress address, int64_t monotonic_ns) {
  for (const auto& retired : state_->thread.take_retired()) {
    state_->by_address[retired.point.module].erase(retired.point.address);
  }
  return state_->locate({jit, address.value, monotonic_ns});
}

LocationId Symbolizer::locate_marker(Marker marker, const std::string& detail) {
  const std::string name = marker_function(marker, detail).name;
  if (const auto found = state_->synthetic.find(name); found != state_->synthetic.end()) return found->second;
  if (state_->synthetic_module == kNone) state_->synthetic_module = state_->new_module();
  const auto id = static_cast<LocationId>(state_->points.size());
  state_->points.push_back({state_->synthetic_module});
  state_->synthetic.emplace(name, id);
  state_->thread.post([id, module = state_->synthetic_module, text = std::string(name)](NamingWork& work) {
    work.add_synthetic(id, module, text);
  });
  return id;
}

NamedFrames Symbolizer::names_of(LocationId location) {
  for (const auto& [name, id] : state_->synthetic) {
    if (id == location) return {{{.name = name}}};
  }
  const CodePoint point = state_->points.at(location);
  return state_->ask([point](NamingWork& work) { return work.names_at(point, NameDetail::lines); }).get();
}

void Symbolizer::catch_up(const Progress& progress) {
  const auto done = state_->ask([&state = *state_](NamingWork& work) {
    if (state.detail.exchange(NameDetail::lines) == NameDetail::symbols) {
      work.warn("naming was cut short: some frames lack lines and inlined functions");
    }
  });
  while (done.wait_for(kNamingProgressInterval) != std::future_status::ready) {
    if (progress && !progress(state_->named, state_->points.size())) state_->detail = NameDetail::symbols;
  }
  state_->detail = NameDetail::lines;
}

std::vector<std::string> Symbolizer::finish(const Progress& progress) {
  catch_up(progress);
  return state_->ask([](NamingWork& work) { return work.warnings(); }).get();
}

}  // namespace prof
