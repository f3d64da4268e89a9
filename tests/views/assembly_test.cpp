#include <elf.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <random>
#include <sstream>

#include "tests/profile/profile_builder.h"
#include "tests/views/saved_profile.h"

namespace prof::test {
namespace {

using Catch::Contains;

// Nearly all its time goes to one division.
constexpr const char* kDividingProgram = R"(#include <stdlib.h>
#include <time.h>
volatile unsigned long divisor = 3, sink;
#define TEN(x) x x x x x x x x x x
static inline unsigned long step(unsigned long x) { return ~x / divisor * 5; }
__attribute__((noinline)) unsigned long divide(unsigned long x) {
  if (divisor == 0) abort();
  if (divisor == 1) { TEN(TEN(sink++;)) }
  for (int i = 0; i < 1000000; i++) x = step(x);
  return x;
}
int main(void) {
  unsigned long (*volatile pointer)(unsigned long) = divide;
  while (clock() < CLOCKS_PER_SEC / 4) sink = divide(sink);
  while (clock() < CLOCKS_PER_SEC / 3) sink = pointer(sink);
}
)";

struct DividingRecording : Recording {
  explicit DividingRecording(const std::string& build_id = "sha1") {
    folder().write("divide.c", kDividingProgram);
    build(build_id);
    output_of(record({.arguments = {program}}));
  }

  void build(const std::string& build_id) const {
    output_of({{"gcc", "-O2", "-g", "-Wl,--build-id=" + build_id, "-o", program, folder() / "divide.c"}});
  }

  std::string listing(const std::string& function, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {prof_path(), "report", file(), "--asm", function});
    return output_of({.arguments = options});
  }

  std::string program = folder() / "divide";
};

// The first line after the table's heading that holds the text, and some lines after it.
std::string listed_from(const std::string& report, const std::string& text, int count = 1) {
  std::istringstream lines(report.substr(report.find("Instruction\n")));
  std::string found;
  for (std::string line; count > 0 && std::getline(lines, line);) {
    if (found.empty() && line.find(text) == std::string::npos) continue;
    found += line + "\n";
    --count;
  }
  return found;
}

}  // namespace

TEST_CASE("a function's instructions are listed with their time, between its lines") {
  const DividingRecording recording;
  const std::string report = recording.listing("divide");
  INFO(report);
  CHECK_THAT(report, Contains("; divide.c:9  for (int i = 0;") &&
                         Contains("inlined step, divide.c:5  static inline") && Contains("↑ line") &&
                         Contains("instructions skipped") && !Contains("divide.c:13"));
  CHECK_THAT(listed_from(report, "div ", 6), Contains("%"));
  CHECK(report.find("after the slow one") != std::string::npos);
  CHECK(report.find("after the slow one") == report.rfind("after the slow one"));

  const std::string whole = recording.listing("divide", {"--limit", "0"});
  CHECK_THAT(whole, Contains("<abort@plt>") && !Contains("skipped"));
#ifdef __x86_64__
  CHECK_THAT(whole, Contains("divide.cold:") && Contains("<divide.cold>"));
#endif

  // A call has the time of its callee, and none of its own.
  const std::string of_main = recording.listing("main");
  CHECK_THAT(of_main, Contains("→ divide"));
  std::istringstream call(listed_from(of_main, "<divide>"));
  double percent = 0;
  call >> percent;
  CHECK(percent > 50);

  CHECK_THAT(recording.listing("step"), Contains("inlined into divide:") &&
                                            Contains("called from divide.c:9") && Contains("div ") &&
                                            !Contains("ret\n"));
}

TEST_CASE("instructions are listed only from the build that ran") {
  const DividingRecording recording;
  const TempFolder elsewhere;
  std::filesystem::copy(recording.program, elsewhere / "renamed");
  const std::string good = read_text(recording.program);
  std::filesystem::remove(recording.program);
  CHECK_THAT(recording.listing("divide"),
             Contains("No instructions:") && Contains("has been moved or deleted"));
  CHECK_THAT(recording.listing("divide", {"--source-dir", elsewhere.path()}), Contains("div "));
  recording.build("0x1234abcd");
  CHECK_THAT(recording.listing("divide"), Contains("has been rebuilt") && !Contains("Address"));

  // The build id is near the start, and still matches.
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (size_t attempt = 0; attempt < 12; ++attempt) {
    std::string damaged = good.substr(0, attempt < 4 ? good.size() * attempt / 4 : good.size());
    for (size_t i = 0; attempt >= 4 && i < 100 * attempt; ++i)
      damaged[1024 + random() % (damaged.size() - 1024)] = static_cast<char>(random());
    recording.folder().write("divide", damaged);
    CHECK_THAT(recording.listing("divide"), Contains("No instructions:") || Contains("Address"));
  }
}

TEST_CASE("code that has no instructions to show says why") {
  const auto [module, why] = GENERATE(table<Module, std::string>({
      {{.path = "/bin/sh"}, "has no build id"},
      {{.path = "[vdso]", .build_id = "ab"}, "in the vDSO"},
      {{.path = "[jit]", .kind = ModuleKind::jit}, "generated code"},
      {{.path = "[python]", .kind = ModuleKind::interpreted}, "in a script"},
      {{.path = "/bin/sh", .build_id = "ab", .machine = EM_RISCV}, "for another CPU"},
      {{.path = "/dev/zero", .build_id = "ab"}, "cannot be read"},
  }));
  Profile profile = profile_from_folded("work 1");
  profile.modules[0] = module;
  CHECK_THAT(SavedProfile(profile).output("report", {"--asm", "work"}),
             Contains("No instructions: ") && Contains(why));
}

}  // namespace prof::test
