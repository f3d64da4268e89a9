#include "collector/elf/truncation_guard.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>

namespace prof::elf {
namespace {

thread_local volatile bool* active_guard_tripped = nullptr;
struct sigaction previous_bus_action = {};

bool replace_with_zeros(void* address) {
  const auto page_size = static_cast<uintptr_t>(getpagesize());
  char* page = static_cast<char*>(address) - reinterpret_cast<uintptr_t>(address) % page_size;
  return mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void on_bus_error(int number, siginfo_t* info, void* context) {
  if (active_guard_tripped != nullptr && info->si_code == BUS_ADRERR && replace_with_zeros(info->si_addr)) {
    *active_guard_tripped = true;
  } else if ((previous_bus_action.sa_flags & SA_SIGINFO) != 0) {
    previous_bus_action.sa_sigaction(number, info, context);
  } else {
    sigaction(number, &previous_bus_action, nullptr);
    (void)raise(number);
  }
}

}  // namespace

TruncationGuard::TruncationGuard() {
  struct sigaction action = {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  [[maybe_unused]] static const int installed = sigaction(SIGBUS, &action, &previous_bus_action);
  active_guard_tripped = &tripped_;
}

TruncationGuard::~TruncationGuard() { active_guard_tripped = nullptr; }

}  // namespace prof::elf
