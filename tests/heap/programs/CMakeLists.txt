# Without -fno-builtin the compiler would remove allocations, and turn some into others.
set(flags -O2 -g -fomit-frame-pointer -fno-builtin -I${PROJECT_SOURCE_DIR})
add_compile_options(${flags} $<$<COMPILE_LANGUAGE:CXX>:-fsized-deallocation>)
link_libraries(Threads::Threads ${CMAKE_DL_LIBS})
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_custom_target(heap_programs)

# heap_program(NAME EXECUTABLE|SHARED|MODULE SOURCE...) makes the target heap_NAME.
function(heap_program name kind)
  if(kind STREQUAL EXECUTABLE)
    add_executable(heap_${name} ${ARGN})
  else()
    add_library(heap_${name} ${kind} ${ARGN})
  endif()
  set_target_properties(heap_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(heap_programs heap_${name})
endfunction()

add_library(heap_function_objects OBJECT functions.c)
heap_program(functions EXECUTABLE $<TARGET_OBJECTS:heap_function_objects>)
heap_program(operators EXECUTABLE operators.cpp)
heap_program(own_iterator EXECUTABLE own_iterator.cpp)

heap_program(scenes EXECUTABLE scenes.c)
# The loader's lazy binding would not fit on the coroutine's stack.
target_link_options(heap_scenes PRIVATE LINKER:-z,now)

heap_program(layered_allocator MODULE layered_allocator.c)
heap_program(allocator_inside EXECUTABLE $<TARGET_OBJECTS:heap_function_objects> layered_allocator.c)

heap_program(early_library SHARED early.c)
target_compile_definitions(heap_early_library PRIVATE LIBRARY)
heap_program(early EXECUTABLE early.c)
target_link_libraries(heap_early PRIVATE heap_early_library)

heap_program(plugin MODULE plugin.cpp)
heap_program(plugin_with_new MODULE plugin.cpp)
target_compile_definitions(heap_plugin_with_new PRIVATE OWN_NEW)

foreach(soname libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2)
  string(REGEX MATCH "[a-z][a-z]malloc" allocator ${soname})
  find_library(PROF_${allocator} ${soname})
  if(PROF_${allocator})
    heap_program(functions_${allocator} EXECUTABLE $<TARGET_OBJECTS:heap_function_objects>)
    target_link_libraries(heap_functions_${allocator} PRIVATE ${PROF_${allocator}})
    file(CREATE_LINK ${PROF_${allocator}} ${CMAKE_CURRENT_BINARY_DIR}/lib${allocator}.so SYMBOLIC)
  endif()
endforeach()

find_program(PROF_MUSL_GCC musl-gcc)
if(PROF_MUSL_GCC AND NOT CMAKE_CROSSCOMPILING)
  foreach(name functions scenes)
    add_custom_command(OUTPUT ${name}_musl DEPENDS ${name}.c truth.h VERBATIM
      COMMAND ${PROF_MUSL_GCC} ${flags} -fPIE -pie ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c -o ${name}_musl)
  endforeach()
  add_custom_target(heap_musl_programs DEPENDS functions_musl scenes_musl)
  add_dependencies(heap_programs heap_musl_programs)
endif()
