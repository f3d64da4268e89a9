#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace prof::remote {

struct HttpPost {
  std::string url;
  std::vector<std::string> headers;  // "Name: value"
  std::string credentials;           // "USER:PASSWORD" for basic authentication, or empty
  std::string ca_file;               // empty for the system's authorities
  bool direct = false;               // ignore the proxy that the environment names
  std::string_view body;
};

struct HttpReply {
  long status = 0;   // negative if no answer came: then equal numbers mean one kind of failure
  std::string text;  // the start of the body, or why no answer came
  std::chrono::seconds retry_after{};
};

// Posts through the system's libcurl, which brings the system's TLS and certificates. It is loaded on demand,
// since it would slow every start of prof. Certificates and host names are verified, and no redirect is
// followed.
class HttpClient {
 public:
  // Throws Error if libcurl is not installed.
  explicit HttpClient(std::chrono::milliseconds timeout = std::chrono::seconds(10));

  // Asks `give_up` at least once a second, except while a host's name is being looked up.
  HttpReply post(const HttpPost& request, std::function<bool()> give_up);

 private:
  std::chrono::milliseconds timeout_;
  std::unique_ptr<void, void (*)(void*)> handle_;  // it keeps the connection between posts
};

}  // namespace prof::remote
