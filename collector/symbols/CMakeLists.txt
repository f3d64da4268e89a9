pkg_check_modules(LZMA REQUIRED IMPORTED_TARGET liblzma)
find_library(IBERTY_LIBRARY iberty REQUIRED)
prof_library(symbols prof_elf prof_profile PkgConfig::LZMA ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
