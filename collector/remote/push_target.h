#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collector/launch/remote.h"
#include "collector/remote/http_client.h"

namespace prof::remote {

struct PushSecrets {
  std::string headers;      // lines of "Name: value"
  std::string credentials;  // "USER:PASSWORD"
};

// Where profiles are pushed, under what name, and with what secrets. No message of its own quotes a secret.
class PushTarget {
 public:
  // Throws Error.
  PushTarget(const launch::RemoteSettings& settings, const PushSecrets& secrets, std::string_view program);

  // Pyroscope's /ingest, without a query or credentials.
  const std::string& endpoint() const { return post_.url; }
  // How many of the program's own labels a sample may have.
  size_t label_room() const { return label_room_; }

  // The request for a profile of these Unix seconds. A file of headers is read again, since tokens get
  // replaced. Throws Error if it has become malformed.
  HttpPost post(int64_t from, int64_t until, std::string_view body);

  // For a server's answer, which may quote the request.
  std::string hide_secrets(std::string text) const;

 private:
  HttpPost post_;     // without the query, the file's headers and the body
  std::string name_;  // "SERVICE{KEY=VALUE,...}"
  size_t label_room_;
  std::string renewed_file_;
  std::vector<std::string> file_headers_;
};

// Whether a URL has a user or a password.
bool has_credentials(std::string_view url);

// A name that Pyroscope takes for a label of the profiled program's, and that is not one of its own or ours.
std::string pushed_label_name(std::string_view key);

}  // namespace prof::remote
