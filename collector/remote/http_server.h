#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <stop_token>
#include <string>
#include <thread>

#include "collector/base/descriptor.h"

namespace prof::remote {

struct HttpResponse {
  unsigned status = 200;
  std::string body;  // bytes with status 200, and otherwise a line that says why
};

struct HttpLimits {
  size_t connections = 32;  // more wait in the kernel's queue
  uint32_t request_bytes = 8192;
  // Each is for the whole, however the peer spreads its bytes.
  std::chrono::milliseconds request_time = std::chrono::seconds(5);
  std::chrono::milliseconds response_time = std::chrono::seconds(30);
};

// Answers one GET on each connection, on a thread of its own. Boost.Beast parses the request. cpp-httplib
// 0.11 would buffer a line of any length, and wait for ever on a client that sends a byte now and then.
class HttpServer {
 public:
  // `stop` is requested when the client goes away or the server ends. An exception becomes status 500.
  using Handler = std::function<HttpResponse(std::string_view target, const std::stop_token& stop)>;

  HttpServer(Descriptor listener, Handler handler, const HttpLimits& limits = {});
  // Waits for the handlers, and for a second at most for clients that are slow to read.
  ~HttpServer();

  // Frees the port, and asks the handlers to stop. It does not wait.
  void close_port();

 private:
  struct Connection {
    Descriptor socket;
    std::stop_source stop;
    std::atomic<bool> done = false;
    std::thread thread;
  };

  void supervise();
  void watch_connections();
  void admit();
  void serve(const Connection& connection) const;
  HttpResponse answer(const Connection& connection) const;

  Descriptor listener_;
  Handler handler_;
  HttpLimits limits_;
  Descriptor wakeups_;                 // an eventfd, for the supervisor
  std::list<Connection> connections_;  // the supervisor's
  std::atomic<bool> ending_ = false;
  std::thread supervisor_;
};

}  // namespace prof::remote
