pkg_check_modules(LZMA REQUIRED IMPORTED_TARGET liblzma)
find_library(IBERTY_LIBRARY iberty REQUIRED)
# Debian has it in include/libiberty, and Red Hat in include.
find_path(IBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)
prof_library(symbols prof_elf prof_profile PkgConfig::LZMA PkgConfig::UTF8PROC ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS} rt)
target_include_directories(prof_symbols SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR})
