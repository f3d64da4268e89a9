// libiberty has no way to stop early. But its callback demanglers keep their state on the stack, so it is
// safe to jump out of them, from the callback or from a timer's signal. The others allocate, so the signal
// erases their input instead, and they fail as on any symbol that ends too soon.
#include "collector/symbols/bounded_demangler.h"

#include <pthread.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <memory>

#include "collector/base/thread.h"

namespace prof::symbols {
namespace {

constexpr size_t kMaxDemangledSize = size_t{64} * 1024;
// Of CPU time. A name is abandoned at its second tick; the longest honest ones take under a millisecond.
constexpr timespec kDemanglingTick = {.tv_nsec = 20'000'000};
constexpr int kDemanglingTimeoutSignal = SIGVTALRM;

thread_local sigjmp_buf* volatile demangling_exit = nullptr;
thread_local std::string* volatile demangling_input = nullptr;
thread_local volatile bool demangling_saw_tick = false;

void abandon_demangling() {
  if (std::string* input = demangling_input) std::memset(input->data(), 0, input->size());
  if (demangling_exit != nullptr) siglongjmp(*demangling_exit, 1);
}

void on_demangling_tick(int /*signal*/) {
  if (demangling_saw_tick) abandon_demangling();
  demangling_saw_tick = true;
}

// Ticks on the thread that made it, and all the time: setting it for each name would cost more than the name.
class DemanglingTimer {
 public:
  DemanglingTimer() {
    struct sigaction action = {};
    action.sa_handler = on_demangling_tick;
    action.sa_flags = SA_NODEFER | SA_RESTART;
    sigaction(kDemanglingTimeoutSignal, &action, nullptr);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, kDemanglingTimeoutSignal);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);

    sigevent event = {};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = kDemanglingTimeoutSignal;
    event._sigev_un._tid = own_tid();
    created_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
    const itimerspec ticks{kDemanglingTick, kDemanglingTick};
    if (created_) timer_settime(timer_, 0, &ticks, nullptr);
  }
  DemanglingTimer(const DemanglingTimer&) = delete;
  DemanglingTimer& operator=(const DemanglingTimer&) = delete;
  ~DemanglingTimer() {
    if (created_) timer_delete(timer_);
  }

 private:
  timer_t timer_ = {};
  bool created_ = false;
};

void start_demangling_timer() { thread_local const DemanglingTimer timer; }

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
  demangling_saw_tick = false;
  demangling_exit = &exit;
  const int result = demangler(symbol, options, append_demangled, &text);
  demangling_exit = nullptr;
  return result != 0;
}

}  // namespace

std::optional<std::string> run_demangler(Demangler demangler, const std::string& symbol, int options) {
  start_demangling_timer();
  thread_local std::string text;
  text.clear();
  text.reserve(kMaxDemangledSize);  // so that the jump never leaves from within malloc
  const bool done = demangle_into(text, demangler, symbol.c_str(), options);
  return done && !text.empty() ? std::optional(text) : std::nullopt;
}

std::optional<std::string> run_demangler(char* (*demangler)(const char*, int), std::string symbol,
                                         int options) {
  start_demangling_timer();
  demangling_saw_tick = false;
  demangling_input = &symbol;
  const std::unique_ptr<char, void (*)(void*)> text(demangler(symbol.c_str(), options), std::free);
  demangling_input = nullptr;
  const size_t size = text && symbol[0] != '\0' ? std::strlen(text.get()) : 0;
  if (size == 0 || size > kMaxDemangledSize) return std::nullopt;
  return std::string(text.get(), size);
}

}  // namespace prof::symbols
