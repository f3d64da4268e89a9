pkg_check_modules(UNWINDING REQUIRED IMPORTED_TARGET libdw libelf libzstd zlib)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
prof_stage(unwinding prof_base PkgConfig::UNWINDING ${ZYDIS_LIBRARY} ${CMAKE_DL_LIBS})
