#include "collector/elf/truncation_guard.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>

namespace prof {

struct BusErrorHandler {
  static inline thread_local TruncationGuard* active_guard = nullptr;
  static inline struct sigaction previous = {};
  static inline uintptr_t page_size = 0;

  static bool install() {
    page_size = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
    struct sigaction action = {};
    action.sa_sigaction = handle;
    action.sa_flags = SA_SIGINFO;
    return sigaction(SIGBUS, &action, &previous) == 0;
  }

  static bool replace_with_zeros(void* address) {
    char* page = static_cast<char*>(address) - reinterpret_cast<uintptr_t>(address) % page_size;
    return mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
  }

  static void handle(int number, siginfo_t* info, void* context) {
    if (active_guard != nullptr && info->si_code == BUS_ADRERR && replace_with_zeros(info->si_addr)) {
      active_guard->tripped_ = true;
    } else if ((previous.sa_flags & SA_SIGINFO) != 0) {
      previous.sa_sigaction(number, info, context);
    } else {
      sigaction(number, &previous, nullptr);
      (void)raise(number);
    }
  }
};

TruncationGuard::TruncationGuard() {
  [[maybe_unused]] static const bool installed = BusErrorHandler::install();
  BusErrorHandler::active_guard = this;
}

TruncationGuard::~TruncationGuard() { BusErrorHandler::active_guard = nullptr; }

}  // namespace prof
