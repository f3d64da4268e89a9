#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "collector/remote/http_server.h"

namespace prof::remote {

inline constexpr std::string_view kProfilePath = "/debug/pprof/profile";
inline constexpr std::string_view kHeapPath = "/debug/pprof/heap";
inline constexpr std::string_view kAllocationsPath = "/debug/pprof/allocs";

// Answers as Go's net/http/pprof does, except that intervals may overlap.
class ScrapeHandler {
 public:
  static constexpr unsigned kMostScrapes = 8;
  static constexpr unsigned kMostSeconds = 300;

  struct Recording {
    bool has_heap = false;
    bool is_idle = false;  // then it has no recent past
  };

  ScrapeHandler(uint64_t session_name, Recording recording)
      : session_name_(session_name), recording_(recording) {}

  // An HttpServer::Handler.
  HttpResponse answer(std::string_view target, const std::stop_token& stop);

 private:
  uint64_t session_name_;
  Recording recording_;
  std::atomic<unsigned> scrapes_ = 0;
  std::mutex converting_;  // so that scrapes take one core, and the memory of one parsed profile
};

}  // namespace prof::remote
