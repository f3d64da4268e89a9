# The hard programs on an older glibc than the system's, under the library that this build makes.
# scripts/test-old-glibc sets this up.

set(PROF_OLD_GLIBC_TOOLS "" CACHE STRING "What stands before -gcc and -g++ of a toolchain for an old glibc")
if(NOT PROF_OLD_GLIBC_TOOLS)
  return()
endif()

execute_process(COMMAND ${PROF_OLD_GLIBC_TOOLS}-gcc -print-sysroot OUTPUT_VARIABLE sysroot
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
get_filename_component(libraries ${sysroot}/lib64 REALPATH)
file(GLOB loader ${libraries}/ld-linux*)

include(../programs/hard_programs.cmake)
file(GLOB own_programs CONFIGURE_DEPENDS programs/*.c)
# Each is linked with only those parts of libc that it calls.
add_hard_programs(old_glibc CC ${PROF_OLD_GLIBC_TOOLS}-gcc CXX ${PROF_OLD_GLIBC_TOOLS}-g++
  FLAGS -Wl,--dynamic-linker=${loader},-rpath,${libraries},--as-needed -lc -lpthread -ldl -lrt
  MODES auto timer wall preload MORE ${own_programs})

add_test(NAME "old_glibc: the loader run as a command"
  COMMAND run_hard_program auto ${PROJECT_SOURCE_DIR}/tests/programs/errno_kept.c
          ${loader} --library-path ${libraries} ${CMAKE_CURRENT_BINARY_DIR}/errno_kept)
set_tests_properties("old_glibc: the loader run as a command" PROPERTIES LABELS old_glibc TIMEOUT 300)
