#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "collector/remote/http_server.h"

namespace prof::remote {

inline constexpr std::string_view kProfilePath = "/debug/pprof/profile";

// Answers as Go's net/http/pprof does, except that intervals may overlap.
class ScrapeHandler {
 public:
  static constexpr unsigned kMostScrapes = 8;
  static constexpr unsigned kMostSeconds = 300;

  explicit ScrapeHandler(uint64_t session_name) : session_name_(session_name) {}

  // An HttpServer::Handler.
  HttpResponse answer(std::string_view target, const std::stop_token& stop);

 private:
  uint64_t session_name_;
  std::atomic<unsigned> scrapes_ = 0;
  std::mutex converting_;  // so that scrapes take one core, and the memory of one parsed profile
};

}  // namespace prof::remote
