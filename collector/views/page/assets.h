// The files of web/, which embed.cmake compiles in.
#pragma once

namespace prof::views {

extern const char* const kPageTemplate;
extern const char* const kPageStyle;
extern const char* const kProfileScript;
extern const char* const kComparisonScript;

}  // namespace prof::views
