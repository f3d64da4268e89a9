#include "collector/remote/http_client.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <array>

#include "collector/base/error.h"

namespace prof::remote {
namespace {

// More than any header, so that one that is quoted near the start is whole, and can be recognised.
constexpr size_t kKeptReplyBytes = 100'000;

void* open_libcurl() {
  // Debian has one for each TLS library, and git brings only the second.
  void* library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr) return library;
  const std::string cause = dlerror();
  library = dlopen("libcurl-gnutls.so.4", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error("cannot push without libcurl (on Debian, install libcurl4): " + cause);
  return library;
}

struct Libcurl {
  template <class Function>
  Function find(const char* name) const {
    void* function = dlsym(library, name);
    if (function == nullptr) throw Error(fmt::format("cannot push: libcurl has no {}", name));
    return reinterpret_cast<Function>(function);
  }

  void* library = open_libcurl();
#define PROF_CURL(name) decltype(&curl_##name) name = find<decltype(&curl_##name)>("curl_" #name)
  PROF_CURL(easy_init);
  PROF_CURL(easy_cleanup);
  PROF_CURL(easy_reset);
  PROF_CURL(easy_setopt);
  PROF_CURL(easy_perform);
  PROF_CURL(easy_getinfo);
  PROF_CURL(easy_strerror);
  PROF_CURL(slist_append);
  PROF_CURL(slist_free_all);
#undef PROF_CURL
};

const Libcurl& libcurl() {
  static const Libcurl loaded;
  return loaded;
}

// The text's room is reserved, so nothing throws through libcurl.
size_t keep_reply_text(char* bytes, size_t, size_t size, void* target) {
  auto& text = *static_cast<std::string*>(target);
  text.append(bytes, std::min(size, kKeptReplyBytes - text.size()));
  return size;
}

int ask_to_give_up(void* give_up, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return (*static_cast<std::function<bool()>*>(give_up))() ? 1 : 0;
}

}  // namespace

HttpClient::HttpClient(std::chrono::milliseconds timeout)
    : timeout_(timeout), handle_(libcurl().easy_init(), libcurl().easy_cleanup) {
  if (!handle_) throw Error("cannot push: libcurl did not start");
}

HttpReply HttpClient::post(const HttpPost& request, std::function<bool()> give_up) {
  const Libcurl& curl = libcurl();
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl.slist_free_all);
  const auto add_header = [&](const char* header) {
    curl_slist* list = curl.slist_append(headers.get(), header);
    if (list == nullptr) throw std::bad_alloc();
    if (!headers) headers.reset(list);
  };
  for (const std::string& header : request.headers) add_header(header.c_str());
  add_header("Content-Type: application/octet-stream");
  add_header("Expect:");  // or libcurl waits a second for leave to send a large body

  HttpReply reply;
  reply.text.reserve(kKeptReplyBytes);
  std::array<char, CURL_ERROR_SIZE> detail{};
  CURLcode result = CURLE_OK;
  const auto set = [&](CURLoption option, auto value) {
    if (result == CURLE_OK) result = curl.easy_setopt(handle_.get(), option, value);
  };
  set(CURLOPT_ERRORBUFFER, detail.data());
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_USERAGENT, "prof/" PROF_VERSION);
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
  set(CURLOPT_POSTFIELDS, request.body.data());
  if (!request.credentials.empty()) set(CURLOPT_USERPWD, request.credentials.c_str());
  if (!request.ca_file.empty()) {
    set(CURLOPT_CAINFO, request.ca_file.c_str());
    // The system's folder of authorities would count too. Some builds have no such option.
    curl.easy_setopt(handle_.get(), CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  if (request.direct) set(CURLOPT_PROXY, "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(timeout_.count()));
  set(CURLOPT_WRITEFUNCTION, keep_reply_text);
  set(CURLOPT_WRITEDATA, &reply.text);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, ask_to_give_up);
  set(CURLOPT_XFERINFODATA, &give_up);
  if (result == CURLE_OK) result = curl.easy_perform(handle_.get());

  // A status settles the matter even if its body was cut: sending again would count the profile twice.
  curl.easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &reply.status);
  curl_off_t retry_after = 0;  // stays so before libcurl 7.66
  curl.easy_getinfo(handle_.get(), CURLINFO_RETRY_AFTER, &retry_after);
  reply.retry_after = std::chrono::seconds(retry_after);
  curl.easy_reset(handle_.get());
  if (reply.status >= 200) return reply;
  return {-1 - static_cast<long>(result),
          detail.front() != '\0' ? detail.data() : curl.easy_strerror(result)};
}

}  // namespace prof::remote
