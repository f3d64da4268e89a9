pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

prof_library(profile prof_base)
target_include_directories(prof_profile SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(prof_profile PRIVATE PkgConfig::ZSTD ZLIB::ZLIB)
