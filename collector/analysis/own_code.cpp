#include "collector/analysis/own_code.h"

#include <algorithm>
#include <array>
#include <set>

#include "collector/analysis/runtimes.h"
#include "collector/analysis/scripts.h"

namespace prof::analysis {
namespace {

// By module_stem.
constexpr std::array<std::string_view, 16> kCRuntimeFiles = {
    "libc",      "libm",        "libpthread",  "libdl",      "librt",  "libgcc_s",
    "libstdc++", "libc++",      "libc++abi",   "libgomp",    "libomp", "libgfortran",
    "libatomic", "libjemalloc", "libtcmalloc", "libmimalloc"};
constexpr std::array<std::string_view, 7> kSystemFolders = {
    "/lib/", "/lib64/", "/lib32/", "/usr/lib/", "/usr/lib64/", "/usr/lib32/", "/nix/store/"};
// Anywhere in a path, since toolchains and package managers are installed anywhere.
constexpr std::array<std::string_view, 23> kLibraryFolders = {
    "/usr/include/",   "/usr/local/include/", "/usr/lib/",         "/usr/bin/../", "/include/c++/",
    "/lib/gcc/",       "/lib/clang/",         "/libstdc++-v3/",    "/nix/store/",  "/.conan/",
    "/.conan2/",       "/vcpkg_installed/",   "/vcpkg/installed/", "/rustc/",      "/src/rustc-",
    "/.rustup/",       "/cargo/registry/",    "/.cargo/",          "/pkg/mod/",    "/node_modules/",
    "/site-packages/", "/dist-packages/",     "/lib-dynload/"};
constexpr std::array<std::string_view, 11> kStandardScopes = {
    "std::",   "__gnu_cxx::", "__cxxabiv1::", "alloc::", "<alloc::", "core::",
    "<core::", "<std::",      "hashbrown::",  "__rust_", "__rdl_"};
// Of Java and .NET, whose generated code has no file.
constexpr std::array<std::string_view, 9> kRuntimePackages = {
    "java.", "javax.", "jdk.", "sun.", "com.sun.", "kotlin.", "scala.", "System.", "Microsoft."};

bool starts_with_any(std::string_view text, std::span<const std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](auto prefix) { return text.starts_with(prefix); });
}

template <class Parts>
bool holds_any(std::string_view text, const Parts& parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return text.find(part) != std::string::npos; });
}

// A program is the subject of its profile wherever it is installed, unless it only runs others' code.
std::vector<bool> own_modules(const Profile& profile) {
  std::set<std::string_view> programs;
  for (const Process& process : profile.processes) programs.insert(process.path);
  std::vector<bool> own;
  own.reserve(profile.modules.size());
  for (const Module& module : profile.modules) {
    const bool is_installed = starts_with_any(module.path, kSystemFolders) || is_library_source(module.path);
    own.push_back(is_file(module) && (!is_installed || programs.contains(module.path)) &&
                  !is_c_runtime(module) && !is_interpreter_alone(module) &&
                  runtime_of_module(module.path) == nullptr);
  }
  return own;
}

// The folders that hold Go's standard library, which its runtime's files show. "" is that of -trimpath.
std::set<std::string_view> go_roots(const Profile& profile) {
  std::set<std::string_view> roots;
  for (const Function& function : profile.functions) {
    const size_t folder = function.file.rfind("runtime/");
    if (function.name.starts_with("runtime.") && folder != std::string::npos &&
        function.file.find('/', folder + std::string_view("runtime/").size()) == std::string::npos) {
      roots.insert(std::string_view(function.file).substr(0, folder));
    }
  }
  return roots;
}

bool is_go_library(const Function& function, const std::set<std::string_view>& roots) {
  const std::string_view file = function.file;
  return std::ranges::any_of(roots, [&](std::string_view root) {
    if (!root.empty()) return file.starts_with(root);
    // A dependency's path has its version. The standard library's start with no host's name.
    const std::string_view top = file.substr(0, file.find('/'));
    return file.find("@v") != std::string::npos ||
           (!top.empty() && top.find('.') == std::string::npos && !function.name.starts_with("main.") &&
            (file.ends_with(".go") || file.ends_with(".s")));
  });
}

bool is_own_generated_code(const Function& function) {
  if (!function.file.empty()) {
    return !function.file.starts_with("node:") && !is_library_source(function.file) &&
           owner_of_script(function.file) == ScriptOwner::user;
  }
  // A method has a signature. The rest are a runtime's stubs.
  return !function.signature.empty() && !starts_with_any(function.name, kRuntimePackages);
}

// Debug information may give only the files of a function's lines.
std::vector<std::string_view> source_files(const Profile& profile) {
  std::vector<std::string_view> files;
  files.reserve(profile.functions.size());
  for (const Function& function : profile.functions) files.emplace_back(function.file);
  for (const Location& location : profile.locations) {
    for (const SourceFrame& frame : location.frames) {
      if (files[frame.function].empty()) files[frame.function] = frame.file;
    }
  }
  return files;
}

}  // namespace

bool is_c_runtime(const Module& module) {
  const std::string_view stem = module_stem(module.path);
  return stem.starts_with("ld-linux") || stem.starts_with("ld-musl") || stem == "ld" ||
         std::ranges::count(kCRuntimeFiles, stem) != 0;
}

bool has_standard_name(std::string_view name) { return starts_with_any(name, kStandardScopes); }

bool is_library_source(std::string_view file) { return holds_any(file, kLibraryFolders); }

OwnCode::OwnCode(const Profile& profile, const Selection& selection) {
  const std::vector<bool> modules = own_modules(profile);
  const std::set<std::string_view> roots = go_roots(profile);
  const auto is_own = [&](const Function& function, std::string_view file) {
    if (function.kind == FrameKind::synthetic || function.module == kNone) return false;
    const std::string& module = profile.modules[function.module].path;
    const auto matches = [&](const std::vector<std::string>& patterns) {
      return holds_any(file, patterns) || std::ranges::any_of(patterns, [&](const auto& scope) {
               return function.name.starts_with(scope);
             });
    };
    if (matches(selection.library_patterns) || holds_any(module, selection.library_patterns)) return false;
    if (matches(selection.own_patterns)) return true;
    if (is_script(function)) return owner_of_script(file) == ScriptOwner::user;
    if (function.kind == FrameKind::generated) return is_own_generated_code(function);
    if (!modules[function.module] && !holds_any(module, selection.own_patterns)) return false;
    if (function.name == "_start" || function.name.ends_with("@plt")) return false;
    return file.empty() ? !has_standard_name(function.name)
                        : !is_library_source(file) && !is_go_library(function, roots);
  };
  const std::vector<std::string_view> files = source_files(profile);
  is_own_.reserve(files.size());
  for (FunctionId id = 0; id < files.size(); ++id)
    is_own_.push_back(is_own(profile.functions[id], files[id]));
}

}  // namespace prof::analysis
