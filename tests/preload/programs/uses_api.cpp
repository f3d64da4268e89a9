// Uses prof.h in the way that its argument names.
#include <sys/mman.h>

#include <atomic>
#include <cstdio>
#include <string>
#include <thread>

#include "preload/prof.h"
#include "tests/programs/common.h"

namespace {

constexpr size_t kLongestValue = PROF_MAX_VALUE_LENGTH;

}  // namespace

extern "C" {
NOINLINE void in_outer() {
  burn(60);
  KEEP();
}
NOINLINE void in_inner() {
  burn(60);
  KEEP();
}
NOINLINE void in_outer_again() {
  burn(60);
  KEEP();
}
NOINLINE void unlabelled() {
  burn(60);
  KEEP();
}
NOINLINE void in_other_thread() {
  burn(60);
  KEEP();
}
NOINLINE void while_paused() {
  burn(300);
  KEEP();
}
NOINLINE void after_pause() {
  burn(100);
  KEEP();
}
NOINLINE void under_a() {
  for (int i = 0; i < 40; ++i) __asm__ volatile("" : "+r"(i));
}
NOINLINE void under_b() {
  for (int i = 0; i < 40; ++i) __asm__ volatile("" : "+r"(i));
}
}

namespace {

void scopes() {
  prof_set_process_label("shard", "7");
  {
    const prof::ScopedLabel outer("test", "outer");
    in_outer();
    {
      const prof::ScopedLabel inner("test", std::string("inner").c_str());
      const prof::ScopedLabel shard("shard", "own");
      in_inner();
      std::thread(in_other_thread).join();
    }
    in_outer_again();
  }
  unlabelled();
}

void flip() {
  const std::string a(kLongestValue, 'a');
  const std::string b(kLongestValue / 2, 'b');
  prof_set_process_label("shared", a.c_str());
  std::atomic<bool> done = false;
  std::thread other([&] {
    while (!done) {
      prof_set_process_label("shared", b.c_str());
      prof_set_process_label("shared", a.c_str());
    }
  });
  while (cpu_us() < 600000) {
    for (int i = 0; i < 1000; ++i) {
      prof_set_label("own", a.c_str());
      under_a();
      prof_set_label("own", b.c_str());
      under_b();
    }
  }
  done = true;
  other.join();
}

void spans() {
  prof_end_span();  // nothing is open
  const prof::ScopedSpan outer("request");
  burn(10);
  {
    const prof::ScopedSpan inner("query");
    prof_mark("cache miss");
    burn(10);
  }
  burn(10);
}

void pause_and_resume() {
  prof_pause();
  while_paused();
  prof_resume();
  after_pause();
}

void past_the_limits() {
  prof_set_label(std::string(100, 'k').c_str(), std::string(200, 'v').c_str());
  for (int i = 0; i < 20; ++i) prof_set_label(std::to_string(i).c_str(), "x");
  prof_set_label(nullptr, nullptr);
  in_outer();
}

// Texts of every length, followed by other bytes or by a page that cannot be read.
bool texts_come_back_whole() {
  constexpr size_t kPage = 4096;
  auto* page = static_cast<char*>(
      mmap(nullptr, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(page + kPage, kPage, PROT_NONE);
  for (size_t length = 1; length < 2 * kLongestValue; ++length) {
    for (size_t gap = 0; gap < 20; ++gap) {
      for (size_t i = 0; i < kPage; ++i) page[i] = static_cast<char>('a' + (i + gap) % 26);
      char* text = page + kPage - gap - length - 1;
      text[length] = '\0';
      prof_set_label(text, text);
      const std::string key = std::string(text).substr(0, PROF_MAX_KEY_LENGTH);
      if (prof_find_api()->get_label(key.c_str()) != std::string(text).substr(0, kLongestValue)) return false;
      if (*prof_find_api()->get_label(key.substr(0, key.size() - 1).c_str()) != '\0') return false;
      prof_set_label(text, nullptr);
    }
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "scopes") scopes();
  if (mode == "flip") flip();
  if (mode == "spans") spans();
  if (mode == "pause") pause_and_resume();
  if (mode == "limits") past_the_limits();
  if (mode == "lengths" && !texts_come_back_whole()) return 1;
  return ok();
}
