#include "tests/unwinding/single_stepper.h"

#include <algorithm>
#include <ostream>

#include "collector/unwinding/instruction.h"
#include "tests/unwinding/cpu.h"

namespace prof::test {

using namespace elf;
using namespace unwinding;

namespace {

class SingleStepper {
 public:
  SingleStepper(Tracee& tracee, const StepOptions& options)
      : tracee_(tracee), image_(tracee.image()), options_(options) {
    chain() = options.callers;
  }

  StepResult run() {
    size_t limit = options_.limit;
    do {
      check();
      if (options_.until_new_thread && tracee_.has_new_thread()) limit = std::min(limit, result_.steps + 20);
    } while (++result_.steps < limit && advance());
    return result_;
  }

 private:
  // The return addresses, outermost first.
  std::vector<uint64_t>& chain() {
    return chains_[options_.coroutines ? image_.region_at(tracee_.registers().sp() - 1).end : 0];
  }

  uint64_t word_at(uint64_t address) const {
    uint64_t word = 0;
    image_.read(address, std::as_writable_bytes(std::span(&word, 1)));
    return word;
  }

  bool advance() {
    const Registers before = tracee_.registers();
    CodeView code = image_.code();
    const Instruction instruction = decode_instruction(code, before.pc()).value_or(Instruction{});
    const bool system_call = is_system_call(word_at(before.pc()));
    const Tracee::Stop stop = tracee_.step();
    if (stop == Tracee::Stop::exited) return false;
    if (system_call) image_.refresh();
    const Registers& now = tracee_.registers();
    std::vector<uint64_t>& calls = chain();
    if (stop == Tracee::Stop::entered_handler) {
      ++result_.handlers;
      calls.push_back(word_at(address_of_interrupted_pc(now)));
      calls.push_back(kHasLinkRegister ? now.values[kLinkRegister] : word_at(now.sp()));
    } else if (instruction.opcode == Opcode::call) {
      calls.push_back(before.pc() + instruction.length);
    } else if (!calls.empty() &&
               returns_to(calls.back(), instruction, system_call && now.sp() != before.sp())) {
      calls.pop_back();
    }
    return true;
  }

  bool returns_to(uint64_t return_address, const Instruction& instruction, bool left_handler) const {
    const uint64_t beyond = tracee_.registers().pc() - return_address;
    const bool jumps = instruction.opcode == Opcode::jump && instruction.first.kind == Operand::Kind::reg;
    // glibc's swapcontext for AArch64 calls setcontext, and is resumed a little way behind that call.
    if (jumps && options_.coroutines && kHasLinkRegister) return beyond < 32;
    return beyond == 0 && (instruction.opcode == Opcode::ret || left_handler || jumps);
  }

  uint64_t start_of_caller(uint64_t return_address) const {
    const CodeMapping* mapping = image_.space().find({return_address});
    if (mapping == nullptr || !mapping->module) return 0;
    const std::optional<ElfRange> function =
        mapping->module->function_at({return_address - 1 - mapping->bias});
    return function ? function->start.value + mapping->bias : 0;
  }

  void check() {
    Snapshot snapshot = tracee_.snapshot();
    const std::string place = image_.describe(snapshot.registers.pc());
    if (options_.observe) options_.observe(snapshot, truth_at(snapshot));
    ++result_.modules[place.substr(0, place.rfind('+'))];
    unwinder_.unwind(image_.space(), snapshot, image_.options(), running_);
    judge(running_, snapshot, place, result_.running);
    result_.frames += running_.frames.size();
    result_.frames_walked += running_.walked;

    snapshot.registers = Registers::from_sp_and_pc(snapshot.registers.sp(), snapshot.registers.pc());
    unwinder_.unwind(image_.space(), snapshot, image_.options(), waiting_);
    judge(waiting_, snapshot, place, result_.waiting);
    if (!is_system_call(word_at(snapshot.registers.pc()))) return;
    ++result_.system_calls;
    if (waiting_.truncation != Truncation::none) ++result_.truncated_system_calls;
  }

  std::vector<uint64_t> truth_at(const Snapshot& snapshot) {
    std::vector<uint64_t> truth{snapshot.registers.pc()};
    truth.insert(truth.end(), chain().rbegin(), chain().rend());
    return truth;
  }

  void judge(const CallStack& stack, const Snapshot& snapshot, const std::string& place, StepTally& tally) {
    std::vector<uint64_t> truth = truth_at(snapshot);
    std::vector<uint64_t> found = addresses_of(stack);
    const bool complete = stack.truncation == Truncation::none;
    // No call pushed the return address with which a coroutine begins.
    const bool in_coroutine = options_.coroutines && !snapshot.foreign_stacks.empty();
    if (in_coroutine && complete && found.size() == truth.size() + 1) found.pop_back();
    // Without the link register, only the function may be known from which a leaf was called.
    if (kHasLinkRegister && !snapshot.registers.has(kLinkRegister) && found.size() > 1 && truth.size() > 1 &&
        found[1] == start_of_caller(truth[1])) {
      truth[1] = found[1];
    }
    leave_out_what_is_marked(stack, truth);
    if (found != truth) {
      const auto difference = std::ranges::mismatch(found, truth);
      ++tally.wrong[place + " has " +
                    (difference.in1 != found.end() ? image_.describe(*difference.in1) : "nothing") + " for " +
                    (difference.in2 != truth.end() ? image_.describe(*difference.in2) : "nothing")];
    } else if (!complete) {
      const uint64_t last = found[found.size() - 1 - stack.beyond_gap];
      ++(stack.beyond_gap != 0 ? tally.with_gap
                               : tally.truncated)[image_.describe(last) + " " + describe(stack.truncation)];
    }
  }

  Tracee& tracee_;
  ProcessImage& image_;
  const StepOptions& options_;
  std::map<uint64_t, std::vector<uint64_t>> chains_;
  Unwinder unwinder_;
  CallStack running_;
  CallStack waiting_;
  StepResult result_;
};

void print_places(std::ostream& stream, const char* title, const Places& places) {
  size_t shown = 0;
  for (const auto& [place, count] : places) {
    if (++shown <= 12) stream << title << ": " << place << " (" << count << ")\n";
  }
  if (shown > 12) stream << title << ": " << shown << " places in all\n";
}

}  // namespace

size_t StepTally::truncated_steps() const {
  size_t total = 0;
  for (const auto& [place, count] : truncated) total += count;
  return total;
}

std::ostream& operator<<(std::ostream& stream, const StepResult& result) {
  stream << result.steps << " steps\n";
  print_places(stream, "wrong", result.running.wrong);
  print_places(stream, "truncated", result.running.truncated);
  print_places(stream, "gap", result.running.with_gap);
  print_places(stream, "wrong from sp and pc", result.waiting.wrong);
  print_places(stream, "truncated from sp and pc", result.waiting.truncated);
  return stream;
}

StepResult single_step(Tracee& tracee, const StepOptions& options) {
  return SingleStepper(tracee, options).run();
}

}  // namespace prof::test
