#include "collector/interpreters/remote_walk.h"

#include "collector/base/proc.h"
#include "collector/interpreters/walkers.h"

namespace prof::interpreters {
namespace {

uint64_t gather_remote_memory(void* tid, iovec out, const iovec* pieces, uint32_t count) {
  return std::max<ssize_t>(0, read_process_memory(*static_cast<pid_t*>(tid), {pieces, count}, out));
}

}  // namespace

const InterpretedStacks& RemoteWalk::read_frames(pid_t tid, const shared::ThreadIdentity& thread,
                                                 const Interpreters& interpreters, CodeCache& cache) {
  // A thread keeps its id across exec.
  if (tid != tid_ || thread != thread_) writer_.change_thread();
  tid_ = tid;
  thread_ = thread;
  writer_.begin(gather_remote_memory, &tid_, {items_.data(), items_.size()});
  for (uint16_t index = 0; index < shared::kMaxLayouts; ++index) {
    if (interpreters[index]) Walkers::write(writer_, index, interpreters[index]->layout(), thread);
  }
  reader_.read(std::span(items_).first(writer_.size()), interpreters, cache);
  return reader_.stacks();
}

std::string_view RemoteWalk::awaited_lock(const Interpreters& interpreters, uint64_t futex) {
  writer_.memory().attempt();
  for (const std::shared_ptr<Interpreter>& interpreter : interpreters) {
    const std::string_view lock =
        interpreter ? interpreter->awaited_lock({futex, thread_, writer_.memory()}) : "";
    if (!lock.empty()) return lock;
  }
  return "";
}

}  // namespace prof::interpreters
