// The other ends of the tests' connections, all on loopback.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <catch2/catch.hpp>
#include <map>

#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/strings.h"

namespace prof::test {

inline sockaddr_in loopback_address(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

inline uint16_t port_in(const std::string& text) {
  constexpr std::string_view kHost = "127.0.0.1:";
  return static_cast<uint16_t>(std::stoi(text.substr(text.find(kHost) + kHost.size())));
}

// A port that is ours and refuses connections, until a mock is told to take it.
struct ClosedPort {
  ClosedPort() {
    sockaddr_in address = loopback_address(0);
    socklen_t size = sizeof address;
    const int on = 1;
    setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    REQUIRE(bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
    getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
    port = std::to_string(ntohs(address.sin_port));
  }

  std::string url() const { return "http://127.0.0.1:" + port; }

  Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string port;
};

inline std::string read_to_end(const Descriptor& stream) {
  std::string all;
  std::string block(65536, '\0');
  for (ssize_t size = 0; (size = read(stream.get(), block.data(), block.size())) > 0;)
    all.append(block, 0, size);
  return all;
}

class RawClient {
 public:
  RawClient(uint16_t port, const std::string& bytes) {
    const sockaddr_in address = loopback_address(port);
    REQUIRE(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    send(bytes);
  }

  bool send(const std::string& bytes) const {
    return ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) >= 0;
  }

  bool has_answer() const {
    char byte = 0;
    return recv(socket_.get(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 1;
  }

  std::string answer() const { return read_to_end(socket_); }

 private:
  Descriptor socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
};

inline std::string get_request(const std::string& target) {
  return "GET " + target + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
}

// What mock_pyroscope.py decoded of a request.
struct Ingested {
  struct Sample {
    std::string stack;
    std::string labels;
    int64_t count;  // the first column
    int64_t value;  // the last
  };

  int status;
  std::string name;
  std::string type;
  std::string time;
  std::string reason;
  std::string headers;
  std::vector<Sample> samples;
};

class MockPyroscope {
 public:
  explicit MockPyroscope(std::vector<std::string> arguments = {})
      : server_(invocation(std::move(arguments))),
        port_(std::to_string(std::stoi(server_.wait_for_output("\n").substr(sizeof "port")))) {}

  const std::string& port() const { return port_; }
  std::string url() const { return "http://127.0.0.1:" + port_; }

  std::vector<Ingested> requests() const {
    std::vector<Ingested> all;
    const std::string log = server_.out();
    for (const std::string& line : split_at(log.substr(0, log.rfind("\nend\n") + 1), '\n')) {
      const std::vector<std::string> field = split_at(line + '\t', '\t');
      if (field[0] == "request") all.push_back({std::stoi(field[1]), field[2], field[3], field[4], field[7]});
      if (field[0] == "header") all.back().headers += field[1] + '\n';
      if (field[0] == "sample")
        all.back().samples.push_back({field[1], field[2], std::stoll(field[3]), std::stoll(field.back())});
    }
    return all;
  }

  void wait_for(size_t count) const {
    REQUIRE(eventually([&] { return requests().size() >= count; }));
  }

  // By stack.
  std::map<std::string, int64_t> counts(const std::string& type = "cpu") const {
    std::map<std::string, int64_t> sums;
    for (const Ingested& request : requests()) {
      if (request.type != type) continue;
      for (const Ingested::Sample& sample : request.samples) sums[sample.stack] += sample.count;
    }
    return sums;
  }

 private:
  static Invocation invocation(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"python3", source_path("tests/remote/mock_pyroscope.py")});
    return {.arguments = arguments};
  }

  RunningProgram server_;
  std::string port_;
};

}  // namespace prof::test
