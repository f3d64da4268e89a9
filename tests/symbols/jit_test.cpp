#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <random>

#include "collector/symbols/jit/jit_files.h"
#include "collector/symbols/jit/jit_locations.h"
#include "collector/symbols/jit/perf_map.h"
#include "collector/symbols/jit/runtime_names.h"
#include "tests/support/files.h"

namespace prof::test {

using namespace symbols;

namespace {

std::string jit_name_at(const JitCode& code, uint64_t address, int64_t time_ns = INT64_MAX) {
  const JitSymbol* symbol = code.find(address, time_ns);
  return symbol != nullptr ? symbol->name : "";
}

template <class... Fields>
std::string packed(Fields... fields) {
  return (std::string(reinterpret_cast<const char*>(&fields), sizeof fields) + ...);
}

std::string dump_header() { return packed(0x4A695444, 1, 40, 62, 0, 7, 0L, 0L); }

std::string dump_record(int kind, int64_t time_ns, const std::string& payload) {
  return packed(kind, static_cast<int>(payload.size() + 16), time_ns) + payload;
}

std::string dump_load(int64_t time_ns, int64_t address, int64_t size, const std::string& name) {
  return dump_record(0, time_ns,
                     packed(7, 7, address, address, size, 0L) + name + '\0' + std::string(size, 'c'));
}

JitFiles files_in(const TempFolder& folder, uid_t uid = getuid(), int64_t start_unix_ns = 0) {
  return {{7, uid, start_unix_ns}, Descriptor(open(folder.path().c_str(), O_PATH | O_CLOEXEC))};
}

void append_to(const std::string& path, const std::string& bytes) {
  std::ofstream(path, std::ios::app) << bytes;
}

}  // namespace

TEST_CASE("a perf map is parsed line by line, and the later line wins") {
  const std::string whole =
      "1000 100 first one\nnonsense\n0x1040 0x0010 second\r\n2000 0 empty\nffffffffffffffff 2 wraps\n";
  JitCode code;
  CHECK(parse_perf_map(whole + "3000 10 unfinis", 0, code) == whole.size());
  CHECK(code.size() == 2);
  CHECK(jit_name_at(code, 0xfff).empty());
  CHECK(jit_name_at(code, 0x1000) == "first one");
  CHECK(jit_name_at(code, 0x104f) == "second");
  CHECK(jit_name_at(code, 0x10ff) == "first one");
  CHECK(jit_name_at(code, 0x1100).empty());
}

TEST_CASE("looking up JIT code matches a plain search") {
  std::mt19937 random(3);
  JitCode code;
  for (int i = 0; i < 500; ++i) {
    code.add({random() % 100'000, 1 + random() % (1U << random() % 13), std::to_string(i), i / 3, true});
  }
  for (int i = 0; i < 2000; ++i) {
    const uint64_t address = random() % 100'000;
    const auto time_ns = static_cast<int64_t>(random() % 200);
    const JitSymbol* expected = nullptr;
    for (size_t k = 0; k < code.size(); ++k) {
      if (address - code[k].start < code[k].size && code[k].since_ns <= time_ns) expected = &code[k];
    }
    REQUIRE(code.find(address, time_ns) == expected);
  }
}

TEST_CASE("a jitdump is followed however it is cut into writes") {
  const std::string dump = dump_header() + dump_record(2, 5, "line table") +
                           dump_load(10, 0x1000, 5000, "old") +
                           dump_record(1, 20, packed(7, 7, 0x9000L, 0x1000L, 0x9000L, 5000L, 0L)) +
                           dump_load(30, 0x1000, 16, "new");
  const size_t step = GENERATE(7, 1500, 100'000);
  const TempFolder folder;
  JitFiles files = files_in(folder);
  files.set_jitdump(open_regular_file(folder.write("jit-7.dump", "")));
  for (size_t offset = 0; offset < dump.size(); offset += step) {
    append_to(folder / "jit-7.dump", dump.substr(offset, step));
    files.poll(0);
  }
  CHECK(jit_name_at(files.code(), 0x1000, 9).empty());
  CHECK(jit_name_at(files.code(), 0x1000, 29) == "old");
  CHECK(jit_name_at(files.code(), 0x1000, 30) == "new");
  CHECK(jit_name_at(files.code(), 0x9010, 30) == "old");
  CHECK(files.warnings().empty());
}

TEST_CASE("a damaged jitdump keeps the names before the damage") {
  const TempFolder folder;
  JitFiles files = files_in(folder);
  files.set_jitdump(open_regular_file(
      folder.write("jit-7.dump", dump_header() + dump_load(1, 0x1000, 16, "kept") + packed(0, 3, 0L))));
  files.poll(0);
  CHECK(jit_name_at(files.code(), 0x1000) == "kept");
  CHECK(files.warnings().size() == 1);
}

TEST_CASE("a perf map may appear late, grow and be rewritten") {
  const TempFolder folder;
  JitFiles files = files_in(folder);
  files.poll(1);
  const std::string map = folder.write("perf-7.map", "1000 10 one\n2000 10 tw");
  files.poll(2);
  CHECK(jit_name_at(files.code(), 0x2000).empty());
  append_to(map, "o\n");
  files.poll(3);
  CHECK(jit_name_at(files.code(), 0x2000) == "two");
  CHECK(files.code().size() == 2);
  folder.write("perf-7.map", "1000 10 replaced by a longer line\n3000 10 three\n");
  files.poll(4);
  CHECK(jit_name_at(files.code(), 0x1000) == "replaced by a longer line");
  CHECK(jit_name_at(files.code(), 0x1000, 2) == "one");
}

TEST_CASE("a perf map that may not be the process's own is ignored") {
  const TempFolder folder;
  const std::string map = folder.write("perf-7.map", "1000 10 planted\n");
  JitFiles files = files_in(folder, getuid() + 1);
  SECTION("another user's") { REQUIRE((getuid() != 0 || chown(map.c_str(), 4242, 4242) == 0)); }
  SECTION("a link") {
    files = files_in(folder);
    REQUIRE(rename(map.c_str(), (folder / "target").c_str()) == 0);
    REQUIRE(symlink("target", map.c_str()) == 0);
  }
  SECTION("a FIFO") {
    files = files_in(folder);
    REQUIRE(unlink(map.c_str()) == 0);
    REQUIRE(mkfifo(map.c_str(), 0600) == 0);
  }
  files.poll(1);
  CHECK(files.code().size() == 0);
}

TEST_CASE("of a perf map left by an earlier process, only new lines count") {
  const TempFolder folder;
  const std::string map = folder.write("perf-7.map", "1000 10 stale\n");
  const std::array<timespec, 2> long_ago = {{{1000, 0}, {1000, 0}}};
  REQUIRE(utimensat(AT_FDCWD, map.c_str(), long_ago.data(), 0) == 0);
  JitFiles files = files_in(folder, getuid(), 2000'000'000'000);
  files.poll(1);
  CHECK(files.warnings().size() == 1);
  append_to(map, "2000 10 fresh\n");
  files.poll(2);
  CHECK(jit_name_at(files.code(), 0x1000).empty());
  CHECK(jit_name_at(files.code(), 0x2000) == "fresh");
}

TEST_CASE("a location takes a late name, and retires when other code takes its address") {
  JitCode code;
  JitLocations locations;
  const JitLocations::Changes first = locations.add(code, {4, 0x1008, 100});
  REQUIRE(first.named.size() == 1);
  CHECK(first.named[0].symbol == nullptr);

  code.add({0x1000, 16, "late", 200});
  const JitLocations::Changes second = locations.update(code);
  REQUIRE(second.named.size() == 1);
  CHECK(second.named[0].symbol->name == "late");
  CHECK(second.retired.empty());

  code.add({0x1000, 16, "successor", 300});
  const JitLocations::Changes third = locations.update(code);
  CHECK(third.named.empty());
  REQUIRE(third.retired.size() == 1);
  CHECK(third.retired[0].id == 4);
}

TEST_CASE("pruning JIT code changes no name from the horizon on") {
  std::mt19937 random(4);
  JitCode whole;
  JitCode pruned;
  for (int64_t time_ns = 0; time_ns < 5000; ++time_ns) {
    const JitSymbol symbol{random() % 2000, 1 + random() % 100, std::to_string(time_ns), time_ns / 2 * 2,
                           random() % 2 == 0};
    whole.add(symbol);
    pruned.add(symbol);
    if (time_ns % 500 != 499) continue;
    pruned.prune(time_ns - 50, [](const JitSymbol&) { return false; });
    REQUIRE(pruned.size() < 250);
    for (int i = 0; i < 300; ++i) {
      const uint64_t address = random() % 2100;
      const int64_t sampled_ns = time_ns - static_cast<int64_t>(random() % 51);
      REQUIRE(jit_name_at(pruned, address, sampled_ns) == jit_name_at(whole, address, sampled_ns));
    }
  }
  CHECK_FALSE(pruned.has_overflowed());
}

TEST_CASE("at the limit, new JIT code takes the place of old code that was never sampled") {
  JitCode code(100);
  JitLocations locations;
  code.add({0, 16, "hot", 0});
  locations.add(code, {0, 8, 1});
  for (uint64_t i = 1; i <= 1000; ++i) {
    code.add({16 * i, 16, std::to_string(i), static_cast<int64_t>(i)});
    locations.update(code);
    if (!code.is_full()) continue;
    code.prune(0, [](const JitSymbol&) { return false; });
    REQUIRE(locations.follow_pruning(code).retired.empty());
  }
  CHECK(code.size() < 100);
  CHECK(code.has_overflowed());
  CHECK(jit_name_at(code, 8) == "hot");
  CHECK(jit_name_at(code, 16).empty());
  CHECK(jit_name_at(code, 16'000) == "1000");
}

TEST_CASE("a location keeps its name when its symbol is pruned for another of that name") {
  JitCode code;
  JitLocations locations;
  code.add({0x1000, 16, "same", 1, true});
  locations.add(code, {4, 0x1008, 2});
  code.add({0x1000, 16, "same", 3, true});
  locations.update(code);
  code.prune(10, [](const JitSymbol&) { return false; });
  REQUIRE(code.size() == 1);
  CHECK(locations.follow_pruning(code).retired.empty());
  code.add({0x1000, 16, "other", 20, true});
  const JitLocations::Changes changes = locations.update(code);
  CHECK(changes.named.empty());
  CHECK(changes.retired.size() == 1);
}

TEST_CASE("the symbols of JIT code that is no longer mapped are dropped") {
  const TempFolder folder;
  JitFiles files({7, getuid(), 0, getpid()}, Descriptor(open(folder.path().c_str(), O_PATH | O_CLOEXEC)));
  const auto mapped = reinterpret_cast<uint64_t>(&jit_name_at);
  append_to(folder / "perf-7.map", fmt::format("{:x} 1 mapped\n", mapped));
  constexpr uint64_t kNeverMapped = uint64_t{1} << 60U;
  constexpr uint64_t kEachRound = 2500;
  for (uint64_t round = 0; round < 4; ++round) {
    std::string lines;
    for (uint64_t i = 0; i < kEachRound; ++i)
      lines += fmt::format("{:x} 1 round {}\n", kNeverMapped + round * kEachRound + i, round);
    append_to(folder / "perf-7.map", lines);
    const auto now_ns = static_cast<int64_t>(round + 1) * 2 * kLatestSampleNs;
    files.poll(now_ns);
    CHECK(files.prune(now_ns));
    CHECK_FALSE(files.prune(now_ns));
    CHECK(files.code().size() == kEachRound + 1);
  }
  CHECK(jit_name_at(files.code(), mapped) == "mapped");
  CHECK(jit_name_at(files.code(), kNeverMapped + 3 * kEachRound) == "round 3");
}

TEST_CASE("the names that runtimes give are taken apart") {
  const auto parts = [](const char* text) {
    const Function function = parse_runtime_name(text);
    return fmt::format("{}|{}|{}", function.name, function.file, function.line);
  };
  CHECK(parts("JS:*fib /app/main.js:3:13") == "fib|/app/main.js|3");
  CHECK(parts("LazyCompile:~get size /my app/main.js:8") == "get size|/my app/main.js|8");
  CHECK(parts("JS:^ node:internal/util:10:2") == "(anonymous util:10)|node:internal/util|10");
  CHECK(parts("py::Parser.feed:/app/main.py") == "py::Parser.feed|/app/main.py|0");
  CHECK(parts("long app.Main.fib(int, long)") == "app.Main.fib||0");
  CHECK(parts("StubRoutines (1)") == "StubRoutines (1)||0");
  CHECK(parts("java.lang.Object java.lang.Object.clone()") == "java.lang.Object.clone||0");
  CHECK(parts("Object.clone") == "Object.clone||0");
  CHECK(parts("kernel.llvm.123") == "kernel||0");
  CHECK(parts("JS:1") == "JS:1||0");
}

}  // namespace prof::test
