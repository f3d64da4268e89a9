# Inputs for tests and benchmarks. The target workload_NAME makes the program NAME in this folder's build.
add_compile_options(-O2 -g -fomit-frame-pointer)
add_compile_definitions(_GNU_SOURCE)
link_libraries(Threads::Threads)
add_custom_target(workloads)

function(prof_workload name source)
  add_executable(workload_${name} ${ARGN} ${source})
  set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(workloads workload_${name})
endfunction()

foreach(name allocation_churn changing_stacks deep_work exact_times kernel_half large_heap lock_held_over_io
    many_labels many_threads periodic_loop ping_pong short_process)
  prof_workload(${name} ${name}.c)
endforeach()
if(PROF_CPU STREQUAL x86_64)
  prof_workload(interruptions interruptions_x86_64.c)
endif()
prof_workload(exact_times_static exact_times.c)
target_link_options(workload_exact_times_static PRIVATE -static)
prof_workload(few_templates few_templates.cpp)
# Slow to compile, so built only when asked for.
prof_workload(heavy_inlining heavy_inlining.cpp EXCLUDE_FROM_ALL)

add_library(workload_empty_handler MODULE empty_handler.c)
set_target_properties(workload_empty_handler PROPERTIES OUTPUT_NAME empty_handler)
add_dependencies(workloads workload_empty_handler)

prof_workload(leaking_service leaking_service.c)
prof_workload(busy_service busy_service.c)
target_link_libraries(workload_busy_service PRIVATE ${CMAKE_DL_LIBS})
add_library(workload_service_plugin MODULE service_plugin.c)
set_target_properties(workload_service_plugin PROPERTIES OUTPUT_NAME service_plugin)
# The bytes of "build id", which busy_service looks for.
target_link_options(workload_service_plugin PRIVATE LINKER:--build-id=0x6275696c64206964)
add_dependencies(workload_busy_service workload_service_plugin)
