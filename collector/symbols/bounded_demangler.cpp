// libiberty has no way to stop early. But its callback demanglers keep their state on the stack, so it is
// safe to jump out of them, from the callback or from a timer's signal.
#include "collector/symbols/bounded_demangler.h"

#include <pthread.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <ctime>

namespace prof {
namespace {

constexpr size_t kMaxDemangledSize = size_t{64} * 1024;
// Of CPU time. The longest honest names take under a millisecond.
constexpr long kMaxDemanglingNs = 20'000'000;
constexpr int kDemanglingTimeoutSignal = SIGVTALRM;

thread_local sigjmp_buf* volatile demangling_exit = nullptr;

void abandon_demangling(int /*signal*/ = 0) {
  if (demangling_exit != nullptr) siglongjmp(*demangling_exit, 1);
}

// Calls abandon_demangling on the thread that made it.
class DemanglingTimer {
 public:
  DemanglingTimer() {
    struct sigaction action = {};
    action.sa_handler = abandon_demangling;
    action.sa_flags = SA_NODEFER | SA_RESTART;
    sigaction(kDemanglingTimeoutSignal, &action, nullptr);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, kDemanglingTimeoutSignal);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);

    sigevent event = {};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = kDemanglingTimeoutSignal;
    event._sigev_un._tid = gettid();
    created_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
  }
  DemanglingTimer(const DemanglingTimer&) = delete;
  DemanglingTimer& operator=(const DemanglingTimer&) = delete;
  ~DemanglingTimer() {
    if (created_) timer_delete(timer_);
  }

  // Zero stops it.
  void expire_after(long ns) {
    const itimerspec time{.it_value = {.tv_nsec = ns}};
    if (created_) timer_settime(timer_, 0, &time, nullptr);
  }

 private:
  timer_t timer_ = {};
  bool created_ = false;
};

void append_demangled(const char* piece, size_t size, void* context) {
  auto& text = *static_cast<std::string*>(context);
  if (text.size() + size > kMaxDemangledSize) abandon_demangling();
  text.append(piece, size);
}

bool demangle_into(std::string& text, Demangler demangler, const char* symbol, int options) {
  sigjmp_buf exit;
  if (sigsetjmp(exit, 0) != 0) {
    demangling_exit = nullptr;
    return false;
  }
  demangling_exit = &exit;
  const int result = demangler(symbol, options, append_demangled, &text);
  demangling_exit = nullptr;
  return result != 0;
}

}  // namespace

std::optional<std::string> run_demangler(Demangler demangler, const std::string& symbol, int options) {
  thread_local DemanglingTimer timer;
  thread_local std::string text;
  text.clear();
  text.reserve(kMaxDemangledSize);  // so that the jump never leaves from within malloc
  timer.expire_after(kMaxDemanglingNs);
  const bool done = demangle_into(text, demangler, symbol.c_str(), options);
  timer.expire_after(0);
  return done && !text.empty() ? std::optional(text) : std::nullopt;
}

}  // namespace prof
