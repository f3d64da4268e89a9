// How compilers of languages other than C++ and Rust spell a function's name as a symbol. All symbols here
// are without their clone suffixes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collector/profile/profile.h"

namespace prof::symbols {

inline bool made_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

inline bool is_number(std::string_view text) { return made_of(text, "0123456789"); }

// No C function has a symbol of these forms.

bool is_d_symbol(std::string_view symbol);
// "geo.twice!(long)", with the parameters in the signature. A malformed symbol is its own name.
Function d_function(std::string_view symbol);

// "geo::refine" for gfortran's __geo_MOD_refine and flang's _QMgeoPrefine.
std::optional<std::string> fortran_name(std::string_view symbol);

// "geo.twice" for geo.twice__anon_511, an instance of a generic function whose number any edit may change.
std::optional<Function> zig_instance(std::string_view symbol);

// The rest could be C functions, so the caller must know the language.

// "geo.refine" for geo__refine, and for its overload geo__refine__2, whose signature is "geo.refine#2".
Function ada_function(std::string_view symbol);

// "encoding/json.Marshal" for encoding_1json.Marshal.
std::string gccgo_name(std::string_view symbol);

// "Geo.Refine" for Geo_Refine, if that is of the module.
std::string modula2_name(std::string_view symbol, std::string_view module);

// "-[Mesh(Extra) scale:by:]" for _i_Mesh_Extra_scale_by_, given the name of the class.
std::string objc_name(std::string_view symbol, std::string_view class_name);

// "Stdlib.List.map" for camlStdlib__List__map, in which the compilation unit takes the first `unit_size`
// characters.
std::string ocaml_name(std::string_view symbol, size_t unit_size);

}  // namespace prof::symbols
