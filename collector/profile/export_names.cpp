#include "collector/profile/export_names.h"

#include <algorithm>
#include <array>

#include "collector/base/text.h"
#include "collector/profile/file_names.h"

namespace prof::inline profile {
namespace {

struct FormatExtension {
  std::string_view extension;
  std::string_view format;
};

// The first for a format is its usual one. A longer extension comes before one that it ends with.
constexpr std::array<FormatExtension, 12> kFormatExtensions = {{{".folded", "folded"},
                                                                {".collapsed", "folded"},
                                                                {".txt", "folded"},
                                                                {".pb.gz", "pprof"},
                                                                {".pb", "pprof"},
                                                                {".pprof", "pprof"},
                                                                {".speedscope.json", "speedscope"},
                                                                {".speedscope", "speedscope"},
                                                                {".json", "firefox"},
                                                                {".svg", "svg"},
                                                                {".html", "html"},
                                                                {".htm", "html"}}};

std::string_view without_gz(std::string_view path) {
  return path.ends_with(".gz") ? path.substr(0, path.rfind('.')) : path;
}

const FormatExtension* extension_of(std::string_view unzipped) {
  const auto* found = std::ranges::find_if(
      kFormatExtensions, [&](const FormatExtension& each) { return unzipped.ends_with(each.extension); });
  return found != kFormatExtensions.end() ? found : nullptr;
}

}  // namespace

std::optional<std::string> export_format_of(std::string_view path) {
  if (base_name(without_gz(path)) == "speedscope.json") return "speedscope";
  const FormatExtension* found = extension_of(without_gz(path));
  return found != nullptr ? std::optional(std::string(found->format)) : std::nullopt;
}

std::string_view usual_extension(std::string_view format) {
  return std::ranges::find(kFormatExtensions, format, &FormatExtension::format)->extension;
}

std::optional<std::string> profile_beside_export(const std::string& path) {
  std::string_view stem = without_gz(path);
  const FormatExtension* found = extension_of(stem);
  if (found == nullptr || found->extension == ".txt" || names_folder(path)) return std::nullopt;
  stem.remove_suffix(found->extension.size());
  return std::string(stem) + (stem.ends_with(".prof") ? "" : ".prof");
}

}  // namespace prof::inline profile
