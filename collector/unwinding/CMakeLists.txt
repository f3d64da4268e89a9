prof_library(unwinding prof_elf ${CMAKE_DL_LIBS})
if(PROF_CPU STREQUAL x86_64)
  find_library(ZYDIS_LIBRARY Zydis REQUIRED)
  target_link_libraries(prof_unwinding PUBLIC ${ZYDIS_LIBRARY})
endif()
# Loading two registers as one vector just after storing them singly stalls the walk at every frame.
target_compile_options(prof_unwinding PRIVATE -fno-tree-slp-vectorize)
