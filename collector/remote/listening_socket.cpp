#include "collector/remote/listening_socket.h"

#include <fmt/format.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "collector/base/error.h"
#include "collector/base/units.h"

namespace prof::remote {
namespace {

constexpr int kListenBacklog = 64;

struct HostAndPort {
  std::string host = "127.0.0.1";
  uint16_t port = 0;
};

HostAndPort parse_listen_address(std::string_view address) {
  const size_t colon = address.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "" : address.substr(0, colon);
  const bool bracketed = host.size() > 2 && host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  HostAndPort parsed;
  if (!parse_number(address.substr(colon + 1), parsed.port) ||
      host.find_first_of(bracketed ? "[]" : "[]:") != std::string_view::npos) {
    throw Error(fmt::format(
        "cannot listen on '{}': give PORT, HOST:PORT or [IPV6]:PORT, with a port up to 65535", address));
  }
  if (!host.empty()) parsed.host = host;
  return parsed;
}

std::string bound_address(const Descriptor& socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getsockname(socket.get(), address, &size);
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return storage.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                       : fmt::format("{}:{}", host.data(), port.data());
}

}  // namespace

ListeningSocket listen_on(std::string_view address) {
  const auto [host, port] = parse_listen_address(address);
  const std::string failure = fmt::format("cannot listen on {}", address);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first))
    throw Error(fmt::format("{}: {}", failure, gai_strerror(error)));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  // A container often has ::1 for localhost, and no IPv6.
  const addrinfo* chosen = first;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = first;

  Descriptor listener(socket(chosen->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  // A restart need not wait for the last run's connections to time out. Two listeners are still refused.
  const int on = 1;
  if (!listener || setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(listener.get(), chosen->ai_addr, chosen->ai_addrlen) != 0 ||
      listen(listener.get(), kListenBacklog) != 0) {
    throw system_error(failure);
  }
  std::string bound = bound_address(listener);
  return {std::move(listener), std::move(bound), port == 0};
}

}  // namespace prof::remote
