#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <random>

#include "collector/symbols/demangle.h"
#include "tests/support/process.h"
#include "tests/support/strings.h"
#include "tests/symbols/built_module.h"

namespace prof::test {

using namespace symbols;

namespace {

std::vector<uint64_t> random_code_addresses(const std::string& program, size_t count) {
  const TempFolder folder;
  std::vector<uint64_t> addresses;
  // Instructions of functions written in C++, without the padding between them.
  const std::string script = "objdump -d --no-show-raw-insn -j .text '" + program + R"(' | awk '
    />:$/ { wanted = $2 ~ /^<(_Z|main)/ }
    wanted && /^ +[0-9a-f]+:/ && !/nop|xchg +%ax,%ax|int3/ { print $1 }')";
  for (const std::string& line : split_at(run_script(folder, script), '\n')) {
    addresses.push_back(std::stoull(line, nullptr, 16));
  }
  std::shuffle(addresses.begin(), addresses.end(), std::mt19937(1));
  addresses.resize(std::min(count, addresses.size()));
  return addresses;
}

// For each address: a line with the linkage name and one with the position, innermost function first.
std::vector<std::vector<std::string>> ask_llvm_symbolizer(const std::string& program,
                                                          const std::vector<uint64_t>& addresses) {
  Invocation symbolizer{.arguments = {"llvm-symbolizer", "--no-demangle", "--obj=" + program},
                        .environment = {{"DEBUGINFOD_URLS", ""}}};
  for (const uint64_t address : addresses) symbolizer.input += fmt::format("{:#x}\n", address);
  std::vector<std::vector<std::string>> answers(1);
  for (const std::string& line : split_at(output_of(symbolizer), '\n')) {
    if (line.empty()) {
      answers.emplace_back();
    } else {
      answers.back().push_back(line);
    }
  }
  return answers;
}

// Where DWARF has no linkage name, llvm-symbolizer gives the bare name, and we qualify it.
bool names_agree(const std::string& ours, const std::string& theirs) {
  // Lambdas are numbered in our own way.
  if (ours.find("{lambda") != std::string::npos)
    return theirs.find("Ul") != std::string::npos || !is_mangled(theirs);
  if (is_mangled(theirs)) return ours == demangle(without_clone_suffix(theirs)).name;
  const std::string bare(without_clone_suffix(theirs));
  return ours == bare || ours.ends_with("::" + bare);
}

bool frames_agree(const SymbolizedFrames& ours, const std::vector<std::string>& theirs) {
  if (ours.size() * 2 != theirs.size()) return false;
  for (size_t level = 0; level < ours.size(); ++level) {
    const SymbolizedFrame& frame = ours[ours.size() - 1 - level];
    const std::vector<std::string> position = split_at(theirs[2 * level + 1], ':');
    if (!names_agree(frame.function.name, theirs[2 * level]) || std::to_string(frame.line) != position[1] ||
        frame.file !=
            (position[0] == "??" ? "" : std::filesystem::path(position[0]).lexically_normal().string())) {
      return false;
    }
  }
  return true;
}

}  // namespace

TEST_CASE("1,000 addresses of heavy_inlining agree with llvm-symbolizer") {
  if (skipped_without({"llvm-symbolizer"})) return;
  const std::string program = workload_path("heavy_inlining");
  const std::vector<uint64_t> addresses = random_code_addresses(program, 1000);
  REQUIRE(addresses.size() == 1000);
  const auto answers = ask_llvm_symbolizer(program, addresses);
  REQUIRE(answers.size() >= addresses.size());

  const auto symbols = open_symbols(program);
  size_t inlined = 0;
  for (size_t i = 0; i < addresses.size(); ++i) {
    const SymbolizedFrames frames = symbols->frames_at({addresses[i]});
    CAPTURE(addresses[i], describe(frames), answers[i]);
    CHECK(frames_agree(frames, answers[i]));
    inlined += frames.size() - 1;
  }
  CHECK(inlined > addresses.size());
}

}  // namespace prof::test
