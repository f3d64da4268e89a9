find_package(nlohmann_json REQUIRED)

prof_tests(gate prof_gate prof_launch test_profile_builder nlohmann_json::nlohmann_json)
target_sources(test_gate PRIVATE simulation.cpp)

# Two builds of one program, with different file names.
foreach(build base new)
  add_executable(stages_${build} stages.c)
  target_compile_options(stages_${build} PRIVATE -O2 -g)
  add_dependencies(test_gate stages_${build})
endforeach()
target_compile_definitions(stages_new PRIVATE PARSE=600)
add_dependencies(test_gate product workload_exact_times workload_exact_times_static)

# A harness that fills a fixed time. An argument sets the work of one iteration.
find_package(benchmark REQUIRED)
add_executable(timed_benchmark timed_benchmark.cpp)
target_link_libraries(timed_benchmark PRIVATE benchmark::benchmark)
target_compile_options(timed_benchmark PRIVATE -O2 -g)
add_dependencies(test_gate timed_benchmark)

add_executable(allocator_user allocator_user.c)
target_compile_options(allocator_user PRIVATE -O1 -g)
add_dependencies(test_gate allocator_user)
