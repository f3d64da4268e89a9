pkg_check_modules(SYMBOL_LIBRARIES REQUIRED IMPORTED_TARGET libdw libelf libisal liblzma libzstd)
find_library(IBERTY_LIBRARY iberty REQUIRED)
prof_library(symbols prof_profile PkgConfig::SYMBOL_LIBRARIES ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
