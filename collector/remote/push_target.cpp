#include "collector/remote/push_target.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <filesystem>
#include <map>

#include "collector/base/error.h"
#include "collector/base/proc.h"
#include "collector/base/regular_file.h"
#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof::remote {
namespace {

// Pyroscope allows a series 30 labels, of which it and our samples add some.
constexpr size_t kMostPushLabels = 24;
constexpr size_t kMostLabelNameBytes = 1024;
constexpr size_t kMostLabelValueBytes = 2048;
constexpr size_t kMostHeaderFileBytes = 65'536;

// Beside letters and digits.
constexpr std::string_view kServiceMarks = "_./-";
constexpr std::string_view kLabelMarks = "_.";
constexpr std::string_view kHeaderNameMarks = "!#$%&'*+-.^_`|~";
constexpr std::string_view kUnreservedMarks = "-._~";
constexpr std::string_view kPathMarks = "-._~/%!$&'()*+,;=:";

bool is_ascii_digit(char byte) { return byte >= '0' && byte <= '9'; }

bool is_allowed(char byte, std::string_view marks) {
  return is_ascii_digit(byte) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         marks.find(byte) != std::string_view::npos;
}

bool is_made_of(std::string_view text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [marks](char byte) { return is_allowed(byte, marks); });
}

std::string with_underscores(std::string_view text, std::string_view marks) {
  std::string result;
  for (const char byte : text) result += is_allowed(byte, marks) ? byte : '_';
  return result;
}

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char byte : text) {
    encoded += is_allowed(byte, kUnreservedMarks) ? std::string(1, byte)
                                                  : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape =
        text.size() >= 3 && text.front() == '%' && parse_number(text.substr(1, 2), byte, 16);
    decoded += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

// Without its padding.
std::string base64_of(const std::string& bytes) {
  namespace iterators = boost::archive::iterators;
  using Encoder =
      iterators::base64_from_binary<iterators::transform_width<std::string::const_iterator, 6, 8>>;
  return {Encoder(bytes.begin()), Encoder(bytes.end())};
}

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

// The messages leave the URL out, since a malformed one may hold a secret anywhere.
HttpPost parse_push_url(std::string_view url) {
  const std::string_view scheme = url.starts_with("https://") ? "https://" : "http://";
  if (!url.starts_with(scheme)) throw Error("cannot push: the URL must begin with http:// or https://");
  url.remove_prefix(scheme.size());
  HttpPost post;
  if (const size_t at = url.rfind('@'); at != std::string_view::npos) {
    if (url.find('/') < at)
      throw Error("cannot push: in the URL, write a password's / as %2F, or a path's @ as %40");
    post.credentials = percent_decoded(url.substr(0, at));
    if (post.credentials.find(':') == std::string::npos) post.credentials += ':';
    url.remove_prefix(at + 1);
  }
  const std::string_view authority = url.substr(0, url.find_first_of("/?#"));
  std::string_view path = url.substr(authority.size());
  const size_t colon = authority.ends_with(']') ? std::string_view::npos : authority.rfind(':');
  const std::string host(authority.substr(0, colon));
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (!(bracketed ? is_made_of(host.substr(1, host.size() - 2), ":.%") : is_made_of(host, kUnreservedMarks)))
    throw Error("cannot push: the URL has no valid host");
  uint16_t port = 0;
  if (colon != std::string_view::npos && (!parse_number(authority.substr(colon + 1), port) || port == 0))
    throw Error("cannot push: the URL's port is not a number from 1 to 65535");
  if (!path.empty() && !is_made_of(path, kPathMarks))
    throw Error("cannot push: after the host, the URL may have only a path, with no query and no spaces");
  while (path.ends_with('/')) path.remove_suffix(1);
  post.url = fmt::format("{}{}{}{}", scheme, authority, path, path.ends_with("/ingest") ? "" : "/ingest");
  post.direct = is_loopback(host);
  return post;
}

// The syntax has no escapes, so what it cannot hold is refused.
std::string series_name(const launch::RemoteSettings& settings, std::string_view program) {
  std::string name = settings.service;
  if (name.empty()) name = with_underscores(base_name(program), kServiceMarks);
  if (name.empty()) name = "program";
  if (!is_made_of(name, kServiceMarks) || name.size() > kMostLabelValueBytes) {
    throw Error(fmt::format("cannot push as '{}': a service's name has up to {} letters, digits and {}", name,
                            kMostLabelValueBytes, kServiceMarks));
  }
  std::map<std::string_view, std::string_view> labels;
  for (const std::string& label : settings.labels) {
    const auto refusal = [&](const std::string& why) {
      return Error(fmt::format("cannot push the label '{}': {}", label, why));
    };
    std::string_view value = label;
    const std::string_view key = without_blanks(take_field(value, '='));
    value = without_blanks(value);
    if (key.empty() || value.empty()) throw refusal("give KEY=VALUE");
    if (!is_made_of(key, kLabelMarks) || is_ascii_digit(key.front()) || key.starts_with("__"))
      throw refusal("a key has only letters, digits, _ and . and begins with no digit and no __");
    if (value.find_first_of(",}") != std::string_view::npos || terminal_text(value) != value)
      throw refusal("a value is printable text without , and }");
    if (key.size() > kMostLabelNameBytes || value.size() > kMostLabelValueBytes)
      throw refusal(
          fmt::format("a key has up to {} bytes, and a value {}", kMostLabelNameBytes, kMostLabelValueBytes));
    const std::string stored = with_underscores(key, "_");  // as the server keeps it
    if (stored == "process" || stored == "thread") throw refusal("each sample has a label of that name");
    const auto clashes = [&](const auto& other) {
      return other.first != key && with_underscores(other.first, "_") == stored;
    };
    if (std::ranges::any_of(labels, clashes))
      throw refusal("the server takes . for _, and another label is then the same");
    labels[key] = value;
  }
  if (labels.size() > kMostPushLabels)
    throw Error(fmt::format("cannot push more than {} labels", kMostPushLabels));
  std::string list;
  for (const auto& [key, value] : labels) list += fmt::format("{}{}={}", list.empty() ? "" : ",", key, value);
  return name + '{' + list + '}';
}

std::vector<std::string> parse_headers(std::string_view text, std::string_view source) {
  std::vector<std::string> headers;
  for (size_t number = 1; !text.empty(); ++number) {
    std::string_view value = without_blanks(take_field(text, '\n'));
    if (value.empty() || value.starts_with('#')) continue;
    const std::string_view name = take_field(value, ':');
    value = without_blanks(value);
    if (!is_made_of(name, kHeaderNameMarks) || value.empty() || terminal_text(value) != value)
      throw Error(fmt::format("line {} of {} is not a header of the form 'Name: value'", number, source));
    headers.push_back(fmt::format("{}: {}", name, value));
  }
  return headers;
}

std::vector<std::string> read_headers(const Descriptor& file, const std::string& path) {
  std::string text;
  std::array<char, 4096> block{};
  ssize_t size = -1;
  while (file && (size = read(file.get(), block.data(), block.size())) > 0) {
    text.append(block.data(), size);
    if (text.size() > kMostHeaderFileBytes) throw Error(fmt::format("{} is too long for headers", path));
  }
  if (size < 0) throw system_error("cannot read the headers in " + path);
  return parse_headers(text, path);
}

}  // namespace

// Paths become absolute, since a detached collector leaves its folder.
PushTarget::PushTarget(const launch::RemoteSettings& settings, const PushSecrets& secrets,
                       std::string_view program)
    : post_(parse_push_url(settings.push)),
      name_(series_name(settings, program)),
      label_room_(kMostPushLabels - std::min(kMostPushLabels, settings.labels.size())) {
  post_.headers = parse_headers(secrets.headers, launch::kPushHeadersVariable);
  if (!secrets.credentials.empty()) {
    post_.credentials = without_blanks(secrets.credentials);
    if (post_.credentials.find(':') == std::string::npos)
      throw Error(fmt::format("{} is not USER:PASSWORD", launch::kPushAuthVariable));
  }
  if (!settings.headers_file.empty()) {
    const Descriptor file(open(settings.headers_file.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC));
    file_headers_ = read_headers(file, settings.headers_file);
    // A pipe, or a descriptor that we were given, can be read only now.
    const bool lasts = stamp_of(file).regular && !settings.headers_file.starts_with("/dev/std") &&
                       settings.headers_file.find("/fd/") == std::string::npos;
    if (lasts) renewed_file_ = std::filesystem::absolute(settings.headers_file);
  }
  if (!settings.ca_file.empty()) {
    if (!open_regular_file(settings.ca_file))
      throw Error(fmt::format("cannot read certificates from {}: it is no readable file", settings.ca_file));
    post_.ca_file = std::filesystem::absolute(settings.ca_file);
  }
}

HttpPost PushTarget::post(int64_t from, int64_t until, std::string_view body) {
  // systemd removes a service's credentials as it stops, so a file that has gone leaves its headers in force.
  if (const Descriptor file = open_regular_file(renewed_file_))
    file_headers_ = read_headers(file, renewed_file_);
  HttpPost post = post_;
  post.url +=
      fmt::format("?name={}&from={}&until={}&format=pprof&spyName=prof", percent_encoded(name_), from, until);
  post.headers.insert(post.headers.end(), file_headers_.begin(), file_headers_.end());
  post.body = body;
  return post;
}

std::string PushTarget::hide_secrets(std::string text) const {
  constexpr size_t kShortestSecret = 4;  // hiding less would only garble the text
  const auto hide = [&text](const std::string& secret) {
    if (secret.size() >= kShortestSecret) boost::replace_all(text, secret, "[hidden]");
  };
  for (const auto* headers : {&post_.headers, &file_headers_}) {
    for (const std::string& header : *headers) {
      hide(header.substr(header.find(' ') + 1));
      hide(header.substr(header.rfind(' ') + 1));  // a token without its scheme
    }
  }
  if (post_.credentials.empty()) return text;
  hide(base64_of(post_.credentials));
  const size_t colon = post_.credentials.find(':');
  hide(post_.credentials.ends_with(':') ? post_.credentials.substr(0, colon)
                                        : post_.credentials.substr(colon + 1));
  return text;
}

bool has_credentials(std::string_view url) { return url.find('@') != std::string_view::npos; }

std::string pushed_label_name(std::string_view key) {
  static constexpr std::array<std::string_view, 7> kTaken = {
      "process", "process_title", "pid", "thread", "tid", "service_name", "pyroscope_spy"};
  // The server turns dots into underscores, and refuses names that are then equal.
  const std::string name = with_underscores(key, "_");
  const bool is_free = !name.empty() && !is_ascii_digit(name.front()) && !name.starts_with("__") &&
                       std::ranges::count(kTaken, name) == 0;
  return is_free ? name : "label_" + name;
}

}  // namespace prof::remote
