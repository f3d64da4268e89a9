#include "collector/symbols/elf/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <system_error>

namespace prof {
namespace {

// Loaded on demand: it brings in curl and TLS, which would slow every start of prof.
template <class Function>
Function* debuginfod_function(const char* name) {
  static void* const library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL);
  return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
}

}  // namespace

DownloadedDebugFile download_debug_file(const std::string& build_id, std::vector<std::string>& warnings) {
  auto* begin = debuginfod_function<decltype(debuginfod_begin)>("debuginfod_begin");
  auto* find = debuginfod_function<decltype(debuginfod_find_debuginfo)>("debuginfod_find_debuginfo");
  auto* end = debuginfod_function<decltype(debuginfod_end)>("debuginfod_end");
  if (begin == nullptr || find == nullptr || end == nullptr) {
    warnings.emplace_back("debuginfod was not asked: libdebuginfod.so.1 is not installed");
    return {};
  }
  const std::unique_ptr<debuginfod_client, decltype(end)> client(begin(), end);
  if (!client) return {};

  char* path = nullptr;
  // A length of zero means that the id is in hex.
  const int result = find(client.get(), reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, &path);
  const std::unique_ptr<char, void (*)(void*)> path_owner(path, std::free);
  if (result >= 0) return {Descriptor(result), path != nullptr ? path : ""};
  if (result == -ENOSYS) {
    warnings.emplace_back("debuginfod was not asked: DEBUGINFOD_URLS is empty");
  } else if (result != -ENOENT) {
    warnings.push_back("debuginfod failed: " + std::generic_category().message(-result));
  }
  return {};
}

}  // namespace prof
