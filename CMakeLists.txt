cmake_minimum_required(VERSION 3.22)
project(prof VERSION 0.1.0 LANGUAGES C CXX ASM)

option(PROF_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(PROF_WERROR "Make the compiler's warnings errors" ${PROF_BUILD_TESTS})
set(PROF_SANITIZE OFF CACHE STRING "Sanitize the collector and its tests: ON for ASan and UBSan, thread for TSan")
option(PROF_FUZZ "Build for libFuzzer, with the sanitizers; needs clang" OFF)

# A folder with one of these names is built for that CPU alone.
set(PROF_CPUS x86_64 aarch64)
set(PROF_CPU ${CMAKE_SYSTEM_PROCESSOR})
if(NOT PROF_CPU IN_LIST PROF_CPUS)
  message(FATAL_ERROR "prof runs on x86_64 and aarch64, and this is ${PROF_CPU}")
endif()

# Takes the files of other CPUs' folders out of a list.
function(keep_this_cpu list)
  set(others ${PROF_CPUS})
  list(REMOVE_ITEM others ${PROF_CPU})
  list(JOIN others "|" others)
  list(FILTER ${list} EXCLUDE REGEX "/(${others})/[^/]*$")
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(PROF_WERROR)
  add_compile_options(-Werror)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost REQUIRED)

add_subdirectory(preload)

# After preload/, which may link nothing but libc.
if(PROF_SANITIZE STREQUAL thread)
  set(PROF_SANITIZER_FLAGS -fsanitize=thread)
  # GCC warns that TSan ignores fences. Ours order memory that is shared with other processes, not threads.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
elseif(PROF_SANITIZE OR PROF_FUZZ)
  set(PROF_SANITIZER_FLAGS -fsanitize=address,undefined -fno-sanitize-recover=all)
  # Relocating the sanitizers' tables would take a third of each start.
  set(PROF_SANITIZER_LINK_FLAGS -no-pie)
  if(PROF_FUZZ)
    list(APPEND PROF_SANITIZER_FLAGS -fsanitize=fuzzer-no-link)
  endif()
endif()

# precompile_headers(TARGET FIRST [HEADER...]): FIRST precompiles these and the commonest library headers, and other
# targets reuse them. GCC gains little by it, so its builds still show a missing #include.
function(precompile_headers target first)
  if(NOT PROF_SANITIZE OR NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    return()
  elseif(target STREQUAL first)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex>
      <optional> <random> <set> <span> <sstream> <thread> <unordered_map> <unordered_set> <fmt/format.h> ${ARGN})
  else()
    target_precompile_headers(${target} REUSE_FROM ${first})
  endif()
endfunction()

add_subdirectory(collector)

add_custom_target(product)
foreach(folder preload collector/cli)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  add_dependencies(product ${targets})
endforeach()

add_subdirectory(collector/cli/install)

if(PROF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
