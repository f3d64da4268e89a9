// From an interpreter's memory, through a sample's items, to named frames.
#include <fmt/format.h>
#include <pthread.h>
#include <sys/mman.h>

#include <catch2/catch.hpp>
#include <random>

#include "collector/interpreters/cpython/cpython.h"
#include "collector/interpreters/ruby/ruby.h"
#include "collector/interpreters/walkers.h"
#include "preload/shared/interpreters/thread_storage.h"
#include "tests/recording/toy_runtime.h"

namespace prof::test {
namespace {

using shared::Unread;

struct ToyThread {
  std::unique_ptr<shared::FrameWriter> writer = std::make_unique<shared::FrameWriter>();
  interpreters::Interpreters interpreters = {std::make_shared<ToyInterpreter>()};
  interpreters::CodeCache cache;
  interpreters::FrameReader reader;
  int calls = 0;

  // Innermost first.
  const std::vector<interpreters::InterpretedFrame>& sample(const ToyFrame& top, size_t room = 64 << 10) {
    std::vector<std::byte> items(room);
    calls = 0;
    writer->begin(gather_own, &calls, {items.data(), items.size()});
    writer->write<ToyWalker>(0, {}, {.self = address_of(&top)});
    reader.read(std::span(items).first(writer->size()), interpreters, cache);
    return reader.stacks()[0].frames;
  }

  std::string text(const ToyFrame& top) {
    std::string all;
    for (const interpreters::InterpretedFrame& frame : sample(top))
      all += frame.code
                 ? fmt::format("{}:{} ", frame.code->name, frame.code->line_at(frame.instruction).value_or(0))
                 : "? ";
    return all;
  }
};

std::vector<ToyFrame> toy_recursion(const ToyCode& code, size_t depth) {
  std::vector<ToyFrame> frames(depth, {.code = &code});
  for (size_t i = 1; i < depth; ++i) frames[i].caller = &frames[i - 1];
  return frames;
}

// Pages between two that cannot be read.
struct GuardedPages {
  explicit GuardedPages(size_t count) : size(count * page) {
    REQUIRE(mprotect(data, size, PROT_READ | PROT_WRITE) == 0);
  }
  GuardedPages(const GuardedPages&) = delete;
  ~GuardedPages() { munmap(data - page, size + 2 * page); }

  size_t page = static_cast<size_t>(getpagesize());
  size_t size;
  char* data =
      static_cast<char*>(mmap(nullptr, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
      page;
};

std::string bytes_of_hex(std::string_view hex) {
  std::string bytes;
  for (; !hex.empty(); hex.remove_prefix(2))
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16));
  return bytes;
}

}  // namespace

TEST_CASE("an interpreter's memory is read afresh, and what is unreadable fails alone") {
  const GuardedPages pages(64);
  auto* words = reinterpret_cast<uint64_t*>(pages.data);
  const uint64_t start = address_of(words);
  const auto memory = std::make_unique<shared::ProgramMemory>();
  int calls = 0;
  for (const uint64_t round : {1, 2}) {
    for (size_t i = 0; i < pages.size / 8; ++i) words[i] = round * i;
    memory->begin(gather_own, &calls);
    for (const uint64_t address : {start - 8, start + pages.size, start + 1, uint64_t{8}, UINT64_MAX - 7}) {
      memory->attempt();
      CHECK(memory->word(address) == 0);
      CHECK(memory->failed());
    }
    memory->attempt();
    size_t wrong = 0;
    for (size_t i = pages.size / 8; i-- > 0;) wrong += memory->word(start + 8 * i) != round * i ? 1 : 0;
    CHECK(wrong == 0);
    CHECK(!memory->failed());
  }
}

TEST_CASE("a thread's keys are found without libc, also beyond the first block") {
  std::array<pthread_key_t, 40> keys{};
  for (pthread_key_t& key : keys) {
    REQUIRE(pthread_key_create(&key, nullptr) == 0);
    pthread_setspecific(key, &key);
  }
  const shared::ThreadIdentity thread{
      .self = pthread_self(), .key_value = address_of(keys.data()), .key = keys[0]};
  const auto memory = std::make_unique<shared::ProgramMemory>();
  int calls = 0;
  memory->begin(gather_own, &calls);
  memory->attempt();
  uint64_t own = 0;
  for (const pthread_key_t* key : {&keys[1], &keys.back()}) {
    const uint64_t found = shared::KeyValues(*memory, thread).find(own, [&](uint64_t value) {
      return value == address_of(key);
    });
    CHECK(memory->word(found) == address_of(key));
  }
  for (const pthread_key_t key : keys) pthread_key_delete(key);
}

TEST_CASE("a code is sent once, and a stack like the last takes one system call") {
  const ToyCode outer{"outer", 2, {7, 8}};
  const ToyCode inner{"inner", 1, {3}};
  const ToyFrame root{nullptr, &outer, 1};
  const ToyFrame top{&root, &inner, 0};
  ToyThread thread;
  CHECK(thread.text(top) == "inner:3 outer:8 ");
  const uint32_t first_size = thread.writer->size();
  CHECK(thread.text(top) == "inner:3 outer:8 ");
  CHECK(thread.writer->size() < first_size);
  CHECK(thread.calls == 1);

  // As after a fork.
  thread.reader = {};
  thread.writer->change_reader();
  CHECK(thread.text(top) == "inner:3 outer:8 ");
}

TEST_CASE("code at a reused address has its own name and lines") {
  ToyCode code{.lines_size = sizeof code.lines};
  const ToyFrame top{nullptr, &code, 1999};
  ToyThread thread;
  // There are more than a thread's slots.
  for (uint32_t number = 0; number < 2 * shared::kCodeSlots; ++number) {
    code.lines_size = number < 100 ? sizeof code.lines : 1;
    fmt::format_to(code.name, "f{:04}", number / 2);
    code.lines[0] = code.lines[top.instruction] = 1 + number % 2;
    const std::string expected = fmt::format("f{:04}:{} ", number / 2, number < 100 ? 1 + number % 2 : 0);
    if (const std::string text = thread.text(top); text != expected) FAIL(text << "is not " << expected);
  }
  CHECK(thread.text(top) == "f4095:0 ");
}

TEST_CASE("frames that cannot be read or sent are marked") {
  const GuardedPages pages(1);
  const ToyCode code{"f"};
  ToyThread thread;
  const ToyFrame root{nullptr, &code};
  CHECK(thread.text({&root, reinterpret_cast<const ToyCode*>(pages.data + pages.size)}) == "? f:1 ");
  CHECK(thread.text({reinterpret_cast<const ToyFrame*>(pages.data + pages.size), &code}) == "? ");

  const std::vector<ToyFrame> frames = toy_recursion(code, shared::kMaxInterpretedFrames + 1);
  CHECK(thread.sample(frames[999]).size() == 1000);
  CHECK(thread.sample(frames[999], 4096).back().cause == Unread::no_room);
  CHECK(thread.sample(frames.back(), 2 << 20).back().cause == Unread::too_deep);

  const ToyCode large{"large", sizeof large.lines};
  CHECK(thread.sample({&root, &large}, 1024)[0].cause == Unread::no_room);
  CHECK(thread.text({&root, &large}) == "large:1 f:1 ");
}

TEST_CASE("the walkers and their readers survive any memory and any layout") {
  struct AnyRuntime : ToyInterpreter {
    void decode(const interpreters::SentCode& sent, interpreters::Code& code) override {
      for (const unsigned minor : {9, 10, 11}) interpreters::cpython::decode_code(minor, sent, code);
      interpreters::ruby::decode_iseq(sent, code);
      ++decoded;
    }
    int decoded = 0;
  };
  const auto runtime = std::make_shared<AnyRuntime>();
  const GuardedPages pages(1);
  const std::span words(reinterpret_cast<uint64_t*>(pages.data), 64);
  const uint64_t start = address_of(words.data());
  std::mt19937_64 random(1);
  ToyThread thread;
  thread.interpreters = {runtime};
  std::vector<std::byte> items(8 << 10);
  size_t frames = 0;
  for (int round = 0; round < 600; ++round) {
    for (uint64_t& word : words)
      word = random() % 4 != 0 ? start + random() % 48 * 8 : random() >> random() % 64;
    shared::InterpreterLayout layout{static_cast<uint32_t>(round % 2)};
    for (char& field : layout.fields) field = static_cast<char>(random() % 2 == 0 ? random() % 4 * 8 : 0);
    thread.writer->change_thread();
    thread.writer->begin(gather_own, &thread.calls, {items.data(), items.size()});
    const uint64_t self = start + random() % 8 * 8;
    interpreters::Walkers::write(*thread.writer, 0, layout,
                                 {self, start, start, 0, static_cast<uint32_t>(random() % 2)});
    thread.reader.read(std::span(items).first(thread.writer->size()), thread.interpreters, thread.cache);
    frames += thread.reader.stacks()[0].frames.size();

    for (std::byte& byte : std::span(items).first(1024))
      byte = static_cast<std::byte>(random() % 2 == 0 ? random() : 0);
    const shared::Item begin[] = {{}, {.kind = shared::ItemKind::code, .size = 512}};
    shared::CodeRecord record{.bytecode_size = static_cast<uint32_t>(random())};
    for (uint32_t& size : record.part_sizes) size = random() % 160;
    std::memcpy(items.data(), begin, sizeof begin);
    std::memcpy(items.data() + sizeof begin, &record, sizeof record);
    thread.reader.read(std::span(items).first(1024), thread.interpreters, thread.cache);
  }
  CHECK(frames > 10);
  CHECK(runtime->decoded > 100);
}

TEST_CASE("each of CPython's line tables gives the lines that its version does") {
  struct Table {
    unsigned minor;
    std::string_view hex;
    std::vector<std::pair<uint64_t, uint32_t>> lines;  // by offset
  };
  // Of a function with a loop, a call that spans 200 lines, and an exception handler.
  const Table tables[] = {
      {9,
       "000104010201027f0049028000b8087f004a0c01",
       {{0, 2}, {4, 3}, {8, 204}, {16, 4}, {18, 205}, {40, 206}}},
      {10,
       "040102010201007f0249008108b7007f0c4a040102ff00810cb4",
       {{2, 2}, {8, 204}, {10, 4}, {30, 206}, {34, 205}, {46, 2}}},
      {11,
       "8000d80a0bf0004c030511f0024b030911dd1011f05006000102f1510648031103f4004803110388418841f8f55206001011",
       {{0, 1}, {2, 2}, {18, 4}, {20, 204}, {38, 4}, {40, 0}, {42, 205}}},
  };
  for (const Table& table : tables) {
    const std::string bytes = bytes_of_hex(table.hex);
    interpreters::SentCode sent{{.first_line = 1}};
    sent.parts[shared::kCodeLines] = bytes;
    interpreters::Code code{.first_line = 1, .bytecode_size = 48};
    interpreters::cpython::decode_code(table.minor, sent, code);
    for (const auto& [offset, line] : table.lines) CHECK(code.line_at(offset).value_or(999) == line);
    CHECK(code.line_at(-2).value_or(999) == 1);
    CHECK(!code.line_at(48));
  }
}

}  // namespace prof::test
