#include "collector/symbols/languages/source_language.h"

#include <algorithm>
#include <initializer_list>

namespace prof::symbols {

SourceLanguage language_of_source(std::string_view path) {
  const size_t dot = path.rfind('.');
  if (dot == std::string_view::npos) return SourceLanguage::unknown;
  const auto is_one_of = [extension = path.substr(dot + 1)](std::initializer_list<std::string_view> list) {
    return std::ranges::find(list, extension) != list.end();
  };
  if (is_one_of({"c", "h", "cc", "cpp", "cxx", "C", "hpp", "hh"})) return SourceLanguage::c_family;
  if (is_one_of({"adb", "ads"})) return SourceLanguage::ada;
  if (is_one_of(
          {"f", "for", "f77", "f90", "f95", "f03", "f08", "F", "FOR", "F77", "F90", "F95", "F03", "F08"}))
    return SourceLanguage::fortran;
  if (is_one_of({"go"})) return SourceLanguage::go;
  if (is_one_of({"mod"})) return SourceLanguage::modula2;
  return is_one_of({"m", "mm"}) ? SourceLanguage::objc : SourceLanguage::unknown;
}

}  // namespace prof::symbols
