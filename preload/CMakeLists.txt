# `cmake -S preload -B FOLDER` builds the libraries alone, which needs only a compiler.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.20)
  project(libprof LANGUAGES C CXX)
  set(PROF_CPU ${CMAKE_SYSTEM_PROCESSOR})
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_EXTENSIONS OFF)
endif()
get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR} DIRECTORY)

# For the handler's deepest chain of calls. The kernel's signal frame comes on top.
set(handler_stack_limit 4096)
set(check_library ${root}/scripts/lib/check_library)

# Whatever the rest is built with, the library gets nothing that would call a runtime.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(${root})
add_compile_options(-O2 -fno-lto -fno-sanitize=all -fno-exceptions -fno-rtti -fno-threadsafe-statics
  -fno-stack-protector -fno-builtin -fno-strict-aliasing -fno-delete-null-pointer-checks
  -fvisibility=hidden -ftls-model=initial-exec -fasynchronous-unwind-tables
  -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)

# A handler of the program's is entered by a jump, which a shadow stack would not allow. AArch64's atomics
# would otherwise call libgcc.
set(options_for_x86_64 -fcf-protection=none)
set(options_for_aarch64 -mbranch-protection=none -mno-outline-atomics)
add_compile_options(${options_for_${PROF_CPU}})
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/cpu/${PROF_CPU}/versions.map)

file(GLOB handler_sources CONFIGURE_DEPENDS handler/*.cpp cpu/${PROF_CPU}/*.cpp)
add_library(prof_handler OBJECT ${handler_sources})
target_compile_options(prof_handler PRIVATE -fstack-usage)

file(GLOB sources CONFIGURE_DEPENDS process/*.cpp wrappers/*.cpp)
# Smaller code is fewer pages to touch at each exec. A label is the one thing here that programs call hot.
set(cold_sources ${sources})
list(FILTER cold_sources EXCLUDE REGEX "labels")
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS -Os)
list(FILTER sources EXCLUDE REGEX "/only_[a-z]*\\.cpp$")
add_library(prof_process OBJECT ${sources})

foreach(part glibc musl time)
  add_library(prof_only_${part} OBJECT wrappers/only_${part}.cpp)
endforeach()
file(GLOB heap_sources CONFIGURE_DEPENDS heap/*.cpp)
add_library(prof_only_heap OBJECT ${heap_sources})

# musl lays out what we use as glibc does, and takes libc.so.6 for its own name. So the builds share their
# objects, and none needs musl to be installed.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
function(add_preload_library target name libc measure)
  add_library(${target} SHARED $<TARGET_OBJECTS:prof_only_${libc}> $<TARGET_OBJECTS:prof_only_${measure}>
    $<TARGET_OBJECTS:prof_process> $<TARGET_OBJECTS:prof_handler>)
  # Linked as C, so without libstdc++. Each segment costs every exec a mapping.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.txt;${versions};${check_library}")
  target_link_options(${target} PRIVATE -fno-sanitize=all
    LINKER:-z,now,-z,defs,-z,nodelete,-z,noseparate-code,--as-needed,--sort-section=name,-Bsymbolic-functions
    LINKER:--version-script=${versions})
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND ${check_library} exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.txt $<TARGET_FILE:${target}> ${libc}
      ${measure} VERBATIM)
endfunction()

add_preload_library(prof_preload prof glibc time)
add_preload_library(prof_preload_musl prof-musl musl time)
add_preload_library(prof_preload_heap prof-heap glibc heap)
add_preload_library(prof_preload_heap_musl prof-heap-musl musl heap)
add_custom_command(TARGET prof_preload POST_BUILD
  COMMAND ${check_library} handler ${handler_stack_limit} $<TARGET_OBJECTS:prof_handler> COMMAND_EXPAND_LISTS VERBATIM)
add_dependencies(prof_preload prof_preload_heap prof_preload_heap_musl prof_preload_musl)
