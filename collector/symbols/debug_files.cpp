#include "collector/symbols/debug_files.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <isa-l/crc.h>
#include <lzma.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "collector/base/text.h"
#include "collector/elf/byte_cursor.h"
#include "collector/symbols/build_id_index.h"
#include "preload/shared/session.h"

namespace prof::symbols {
namespace {

namespace fs = std::filesystem;

using shared::kSystemDebugDirectory;

// The symbols of the largest programs take tens of megabytes.
constexpr size_t kMaxMiniDebugInfoSize = size_t{256} << 20U;

// A dwz file may have only strings.
bool has_dwarf_content(const elf::ElfFile& file) {
  return file.debug_section("info") != nullptr || file.debug_section("str") != nullptr;
}

// In a debug file the sections of code are empty.
bool holds_code(const elf::ElfFile& file) {
  return std::ranges::any_of(file.sections(), [&](const elf::ElfSection& section) {
    return section.has_code_at(section.header.sh_addr) && file.section(section.name) != nullptr;
  });
}

// Loaded on demand: it brings in curl and TLS, which would slow every start of prof.
template <class Function>
Function* debuginfod_function(const char* name) {
  static void* const library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL);
  return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
}

// Asks the servers in DEBUGINFOD_URLS, and waits for the answer. Nothing else here uses the network.
DebugFile download_debug_file(const std::string& build_id, std::vector<std::string>& warnings) {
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
  if (result >= 0)
    return {elf::ElfFile::open(Descriptor(result), elf::ElfFile::Access::map), path != nullptr ? path : ""};
  if (result == -ENOSYS) {
    warnings.emplace_back("debuginfod was not asked: DEBUGINFOD_URLS is empty");
  } else if (result != -ENOENT) {
    warnings.push_back("debuginfod failed: " + std::generic_category().message(-result));
  }
  return {};
}

}  // namespace

std::string path_to(const Descriptor& folder) { return "/proc/self/fd/" + std::to_string(folder.get()); }

struct DebugFileFinder::Proof {
  std::string build_id;
  std::optional<uint32_t> checksum;

  bool holds_for(const elf::ElfFile& file) const {
    if (!build_id.empty()) return file.build_id() == build_id;
    const std::string_view bytes = file.image();
    return checksum == crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  }
};

DebugFileFinder::DebugFileFinder(const SymbolOptions& options, std::vector<std::string>& warnings)
    : directories_(options.debug_directories),
      index_(options.index ? options.index : std::make_shared<BuildIdIndex>(options.debug_directories)),
      program_folders_(options.program_folders),
      debuginfod_(options.debuginfod),
      warnings_(&warnings) {
  if (program_folders_.system_debug) directories_.push_back(path_to(*program_folders_.system_debug));
  directories_.emplace_back(kSystemDebugDirectory);
}

std::string DebugFileFinder::shown_path(const std::string& path) const {
  for (const auto& folder : {program_folders_.beside, program_folders_.system_debug}) {
    if (folder && path.starts_with(path_to(*folder) + "/"))
      return path.substr(path_to(*folder).size() + 1) + " in the program's mount namespace";
  }
  return path;
}

std::vector<std::string> DebugFileFinder::build_id_paths(const std::string& build_id) const {
  std::vector<std::string> paths;
  // A profile may give any text for a build id.
  if (build_id.size() <= 2 || build_id.find_first_not_of("0123456789abcdef") != std::string::npos)
    return paths;
  const std::string tail = "/.build-id/" + build_id.substr(0, 2) + "/" + build_id.substr(2) + ".debug";
  paths.reserve(directories_.size());
  for (const std::string& directory : directories_) paths.push_back(directory + tail);
  return paths;
}

DebugFile DebugFileFinder::first_proven(const std::vector<std::string>& paths, const Proof& proof) {
  if (proof.build_id.empty() && !proof.checksum) return {};
  DebugFile best;
  std::vector<std::string> of_other_builds;
  const auto settles_it = [&](const std::string& path) {
    auto file = elf::ElfFile::open(open_regular_file(path), elf::ElfFile::Access::map);
    if (!file || (!has_dwarf_content(*file) && file->section(".symtab") == nullptr)) return false;
    if (!proof.holds_for(*file)) {
      of_other_builds.push_back(path);
    } else if (!best.file || has_dwarf_content(*file)) {
      best = {std::move(file), path};
    }
    return best.file && has_dwarf_content(*best.file);
  };
  if (std::ranges::any_of(paths, settles_it) ||
      std::ranges::any_of(index_->paths_of(proof.build_id, *warnings_), settles_it)) {
    return best;
  }
  if (debuginfod_ && !build_id_paths(proof.build_id).empty()) {
    DebugFile download = download_debug_file(proof.build_id, *warnings_);
    if (download.file && proof.holds_for(*download.file)) return download;
    if (download.file) of_other_builds.push_back(download.path);
  }
  if (best.file) return best;
  for (const std::string& path : of_other_builds)
    warnings_->push_back("ignored the debug file " + shown_path(path) + ": it is from another build");
  return {};
}

Descriptor DebugFileFinder::find_binary(const std::string& path, const std::string& build_id) {
  std::unique_ptr<elf::ElfFile> best;
  const auto settles_it = [&](const std::string& candidate) {
    auto file = elf::ElfFile::open(open_regular_file(candidate), elf::ElfFile::Access::read);
    if (!file || file->build_id() != build_id || !holds_code(*file)) return false;
    if (!best || file->has_section_headers()) best = std::move(file);
    return best->has_section_headers();
  };
  if (build_id.empty()) return {};
  std::vector<std::string> paths = build_id_paths(build_id);
  // A .build-id tree may hold the binary too, under the debug file's name less its extension.
  for (const std::string& debug_file : std::vector(paths))
    paths.push_back(fs::path(debug_file).replace_extension());
  paths.insert(paths.begin(), path);
  if (std::ranges::none_of(paths, settles_it)) {
    for (const std::string& candidate : index_->paths_of(build_id, *warnings_)) {
      if (settles_it(candidate)) break;
    }
  }
  return best ? best->descriptor().duplicate() : Descriptor();
}

DebugFile DebugFileFinder::find_for_module(const elf::ElfFile* module, const std::string& path,
                                           const std::string& build_id) {
  Proof proof{build_id};
  std::vector<std::string> paths = build_id_paths(build_id);

  const std::string_view link = module != nullptr ? module->contents(module->section(".gnu_debuglink")) : "";
  const std::string linked(base_name(elf::ByteCursor(link).read_string()));
  if (!linked.empty()) {
    // The checksum follows the name, at a multiple of four.
    proof.checksum = elf::ByteCursor(link, (link.find('\0') + 4) / 4 * 4).read<uint32_t>();
    const fs::path folder = fs::path(path).parent_path();
    const std::string beside = folder / linked;
    if (program_folders_.beside) {
      const fs::path own_folder = path_to(*program_folders_.beside);
      paths.insert(paths.end(), {own_folder / linked, own_folder / ".debug" / linked});
    }
    paths.push_back(beside);
    paths.push_back(folder / ".debug" / linked);
    for (const std::string& directory : directories_) {
      paths.push_back(directory + beside);
      paths.push_back(fs::path(directory) / linked);
    }
  }
  // An unstripped copy, or one made by objcopy --only-keep-debug.
  for (const std::string& directory : directories_) {
    const std::string copy = fs::path(directory) / base_name(path);
    for (const std::string& candidate : {copy, copy + ".debug"}) {
      if (base_name(candidate) != linked) paths.push_back(candidate);
    }
  }
  return first_proven(paths, proof);
}

DebugFile DebugFileFinder::find_supplement(const elf::ElfFile& debug, const fs::path& folder) {
  elf::ByteCursor link(debug.contents(debug.section(".gnu_debugaltlink")));
  const std::string_view linked = link.read_string();
  if (linked.empty()) return {};
  const Proof proof{elf::build_id_text(link.rest())};

  std::vector<std::string> paths = build_id_paths(proof.build_id);
  paths.push_back(folder / linked);
  if (program_folders_.beside)
    paths.push_back(fs::path(path_to(*program_folders_.beside)) / base_name(linked));
  for (const std::string& directory : directories_) {
    const std::string_view system = kSystemDebugDirectory;
    if (linked.starts_with(system)) paths.push_back(directory + std::string(linked.substr(system.size())));
    paths.push_back(fs::path(directory) / base_name(linked));
  }
  return first_proven(paths, proof);
}

std::unique_ptr<elf::ElfFile> open_mini_debug_info(const elf::ElfFile& module) {
  const std::string_view packed = module.contents(module.section(".gnu_debugdata"));
  if (packed.empty()) return nullptr;
  lzma_stream stream = LZMA_STREAM_INIT;
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> owner(&stream, lzma_end);
  lzma_ret status = lzma_stream_decoder(&stream, kMaxMiniDebugInfoSize, 0);
  stream.next_in = reinterpret_cast<const uint8_t*>(packed.data());
  stream.avail_in = packed.size();
  std::string bytes;
  while (status == LZMA_OK && bytes.size() < kMaxMiniDebugInfoSize) {
    bytes.resize(std::min(kMaxMiniDebugInfoSize, 2 * bytes.size() + 4 * packed.size()));
    stream.next_out = reinterpret_cast<uint8_t*>(&bytes[stream.total_out]);
    stream.avail_out = bytes.size() - stream.total_out;
    status = lzma_code(&stream, LZMA_FINISH);
    if (stream.avail_out != 0) break;
  }
  if (status != LZMA_STREAM_END) return nullptr;
  bytes.resize(stream.total_out);
  return elf::ElfFile::from_bytes(std::move(bytes));
}

}  // namespace prof::symbols
