# The programs that scripts/bench runs, besides the workloads.
add_compile_options(-O2 -g)
add_compile_definitions(_GNU_SOURCE)
include_directories(${PROJECT_SOURCE_DIR})
add_custom_target(benchmarks)
add_dependencies(benchmarks workloads)

foreach(name idle_threads label_cost stopwatch)
  add_executable(bench_${name} ${name}.c)
  target_link_libraries(bench_${name} PRIVATE Threads::Threads)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(benchmarks bench_${name})
endforeach()
add_dependencies(benchmarks bench_unwind page_fixtures)
