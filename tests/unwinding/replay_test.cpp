// Unwinds saved samples, which need no process, no timing and no particular compiler.
// `test_unwinding [save]` makes them anew from targets/CPU/oddities.S.
#include <fmt/ranges.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/unwinding/single_stepper.h"

namespace prof::test {
namespace {

#if defined(__x86_64__)
using nlohmann::json;
using namespace unwinding;

std::string saved_path(const std::string& name) {
  return source_path("tests/unwinding/saved/" PROF_CPU "/" + name);
}

json to_saved(const MemorySpan& span) {
  return {
      span.start.value,
      fmt::format(
          "{:02x}",
          fmt::join(std::span(reinterpret_cast<const uint8_t*>(span.bytes.data()), span.bytes.size()), ""))};
}

// The span lasts as long as `storage`.
MemorySpan from_saved(const json& saved, std::vector<std::vector<std::byte>>& storage) {
  const std::string digits = saved.at(1);
  std::vector<std::byte>& bytes = storage.emplace_back();
  for (size_t at = 0; at < digits.size(); at += 2)
    bytes.push_back(static_cast<std::byte>(std::stoi(digits.substr(at, 2), nullptr, 16)));
  return {{saved.at(0)}, bytes};
}

// Empty unless the instruction is a SAMPLE.
std::string name_of_sample(const ProcessImage& image, uint64_t pc) {
  elf::CodeView code = image.code();
  if (!code.matches(pc, "\x0f\x1f\x04\x25")) return {};
  std::array<char, 100> name{};
  image.read(code.word_at(pc + 4), std::as_writable_bytes(std::span(name).first(name.size() - 1)));
  return name.data();
}

json save_sample(const ProcessImage& image, const Snapshot& snapshot, const std::vector<uint64_t>& truth) {
  constexpr uint64_t kGeneratedBytes = 320;
  json sample = {
      {"truth", truth}, {"registers", snapshot.registers.values}, {"stack", to_saved(snapshot.stack)}};
  sample["foreign_stacks"] = json::array();
  for (const MemorySpan& span : snapshot.foreign_stacks) sample["foreign_stacks"].push_back(to_saved(span));
  for (const CodeMapping& mapping : image.space().mappings()) {
    if (image.path_of(mapping.tag).empty())
      sample["generated"] =
          to_saved({mapping.start, image.copy(mapping.start.value, mapping.start.value + kGeneratedBytes)});
  }
  return sample;
}

TEST_CASE("the samples are saved", "[.save]") {
  const TempFolder folder;
  const std::string program =
      build_target(folder, PROF_CPU "/oddities.S", {"-nostdlib", "-static", "-s", "-Wl,-z,noseparate-code"});
  Tracee tracee({program});
  std::ofstream samples(saved_path("oddities.jsonl"));
  const auto observe = [&](const Snapshot& snapshot, const std::vector<uint64_t>& truth) {
    const std::string name = name_of_sample(tracee.image(), snapshot.registers.pc());
    if (!name.empty()) samples << json{name, save_sample(tracee.image(), snapshot, truth)} << '\n';
  };
  single_step(tracee, {.observe = observe});
  CHECK(samples.flush());
  CHECK(std::ofstream(saved_path("oddities")) << read_text(program));
}

CallStack replay(const std::shared_ptr<UnwindModule>& program, const json& sample) {
  std::vector<std::vector<std::byte>> storage;
  Snapshot snapshot{.registers = {sample.at("registers"), mask_of(kRegisterCount) - 1},
                    .stack = from_saved(sample.at("stack"), storage)};
  for (const json& span : sample.at("foreign_stacks"))
    snapshot.foreign_stacks.push_back(from_saved(span, storage));
  AddressSpace space;
  const Elf64_Phdr& text = program->elf().segments().at(0);
  space.add({{text.p_vaddr}, {text.p_vaddr + text.p_memsz}, program});
  MemorySpan page;
  if (sample.contains("generated")) {
    page = from_saved(sample.at("generated"), storage);
    space.add({.start = page.start,
               .end = {page.start.value + shared::kMinPageBytes},
               .kind = CodeKind::generated});
  }
  const auto read_page = [&](RuntimeAddress address, std::span<std::byte> out) -> size_t {
    if (address != page.start || out.size() < page.bytes.size()) return 0;
    std::fill(std::ranges::copy(page.bytes, out.begin()).out, out.end(), std::byte{});
    return out.size();
  };
  GeneratedCode generated;
  CallStack stack;
  Unwinder().unwind(space, snapshot, {.read_code = read_page, .generated = &generated}, stack);
  return stack;
}

TEST_CASE("each saved sample gives its true stack") {
  const auto program =
      UnwindModule::open(Descriptor(open(saved_path("oddities").c_str(), O_RDONLY | O_CLOEXEC)));
  std::ifstream samples(saved_path("oddities.jsonl"));
  size_t count = 0;
  for (std::string line; std::getline(samples, line); ++count) {
    const json entry = json::parse(line);
    const std::string name = entry.at(0);
    CAPTURE(name);
    const CallStack stack = replay(program, entry.at(1));
    std::vector<uint64_t> truth = entry.at(1).at("truth");
    const size_t depth = truth.size();
    leave_out_what_is_marked(stack, truth);
    CHECK(addresses_of(stack) == truth);
    CHECK((stack.beyond_gap != 0) == name.starts_with("gap: "));
    if (name.starts_with("truncated: ")) continue;
    CHECK((stack.truncation == Truncation::none || stack.beyond_gap != 0));
    // No frame that could be found is in the gap.
    CHECK(truth.size() == depth);
  }
  CHECK(count >= 19);
}
#endif

}  // namespace
}  // namespace prof::test
