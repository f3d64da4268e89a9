#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/unwinding/process_image.h"

namespace prof::test {

// A program under ptrace, stopped at its very first instruction. One of its threads is the current one.
class Tracee {
 public:
  enum class Stop { stepped, entered_handler, exited };

  explicit Tracee(const std::vector<std::string>& arguments);
  Tracee(const Tracee&) = delete;
  Tracee& operator=(const Tracee&) = delete;
  ~Tracee();

  static bool allowed();

  void run_to_entry_point();
  void run_to_trap();  // a breakpoint in the program
  Stop step();

  bool has_new_thread() const { return new_thread_ != 0; }
  void switch_to_new_thread();

  const unwinding::Registers& registers() const { return registers_; }
  ProcessImage& image() { return image_; }
  MemoryRegion own_stack() const { return own_stack_; }

  // Valid until the next call, which it is compared with for Snapshot::unchanged_from.
  unwinding::Snapshot snapshot();

 private:
  int wait_for_stop();  // the signal, or 0 at exit
  void adopt_stack();
  void run_to(uint64_t address);

  pid_t pid_;
  pid_t thread_;
  pid_t new_thread_ = 0;
  ProcessImage image_;
  unwinding::Registers registers_;
  MemoryRegion own_stack_;
  uint64_t own_sp_ = 0;  // the last that lay on the thread's own stack
  std::vector<std::byte> stack_;
  std::map<uint64_t, uint64_t> foreign_sps_;  // the last on each, by its end
  std::vector<std::vector<std::byte>> foreign_stacks_;
};

// Compiles a file of tests/unwinding/targets into the folder, and returns the program's path.
class TempFolder;
std::string build_target(const TempFolder& folder, const std::string& source,
                         const std::vector<std::string>& flags, const std::string& compiler = "gcc");

}  // namespace prof::test
