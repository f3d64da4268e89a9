pkg_check_modules(UNWINDING REQUIRED IMPORTED_TARGET libdw libelf libzstd zlib)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
prof_library(unwinding prof_base PkgConfig::UNWINDING ${ZYDIS_LIBRARY} ${CMAKE_DL_LIBS})
# Loading two registers as one vector just after storing them singly stalls the walk at every frame.
target_compile_options(prof_unwinding PRIVATE -fno-tree-slp-vectorize)
