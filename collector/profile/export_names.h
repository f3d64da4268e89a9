// The extensions that stand for exports. A profile is never written under one.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace prof::inline profile {

// The format that an export of this name gets, such as "html". A further ".gz" is passed over.
std::optional<std::string> export_format_of(std::string_view path);

// ".html" for "html".
std::string_view usual_extension(std::string_view format);

// "app.prof" for "app.html". Nothing for a folder, or a name that may as well be a profile's, as "out.txt"
// may.
std::optional<std::string> profile_beside_export(const std::string& path);

}  // namespace prof::inline profile
