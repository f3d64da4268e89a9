# The hard programs on musl, and process trees that mix it with glibc.

set(PROF_MUSL_MODES auto CACHE STRING "A list of modes for the hard programs on musl: auto, timer, wall, preload-musl")

prof_tests(musl)
add_dependencies(test_musl prof prof_preload)

# Without it, the tests of test_musl say that they were skipped.
find_program(PROF_MUSL_GCC musl-gcc)
if(NOT PROF_MUSL_GCC OR CMAKE_CROSSCOMPILING)
  message(STATUS "There is no musl-gcc for this CPU, so the hard programs are not built for musl")
  return()
endif()

set(not_for_musl
  # It has no RTLD_DEEPBIND or dlmopen.
  deepbind_signals deepbind_thread dlmopen_thread
  # It never unloads a library.
  deleted_libraries dlclose_reuse
  # It has no symbol versions.
  old_symbol_versions_x86_64
  # Since 1.2.5 its clone refuses to start a thread.
  raw_tasks
  # It has no makecontext.
  context_blocks_all coroutines migrating_handler
  # musl-gcc has no C++ library and no sanitizers.
  loader_locks thread_churn throwing_handler asan_build tsan_build)

# musl-gcc does not see the kernel's headers.
set(kernel_headers ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${kernel_headers})
foreach(folder linux asm asm-generic)
  find_path(PROF_HEADERS_${folder} ${folder}/types.h REQUIRED)
  file(CREATE_LINK ${PROF_HEADERS_${folder}}/${folder} ${kernel_headers}/${folder} SYMBOLIC)
endforeach()

include(../programs/hard_programs.cmake)
file(GLOB own_programs CONFIGURE_DEPENDS programs/*.c)
add_hard_programs(musl CC ${PROF_MUSL_GCC} FLAGS -idirafter ${kernel_headers} MODES ${PROF_MUSL_MODES}
  EXCEPT ${not_for_musl} MORE ${own_programs})
