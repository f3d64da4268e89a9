prof_library(unwinding prof_elf ${CMAKE_DL_LIBS})
# Loading two registers as one vector just after storing them singly stalls the walk at every frame.
target_compile_options(prof_unwinding PRIVATE -fno-tree-slp-vectorize)
