# libcurl is loaded on demand, so only its header is needed. Boost.Beast has only headers.
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)

prof_library(remote prof_launch prof_views ${CMAKE_DL_LIBS})
target_include_directories(prof_remote SYSTEM PRIVATE ${CURL_INCLUDE_DIR})
target_compile_definitions(prof_remote PRIVATE PROF_VERSION="${PROJECT_VERSION}")
