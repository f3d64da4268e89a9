# Heap profiles of real processes. Each program prints what it truly allocated: see programs/truth.h.
add_subdirectory(programs)

prof_tests(heap prof_analysis)
target_sources(test_heap PRIVATE heap_run.cpp)
add_dependencies(test_heap product heap_programs workload_allocation_churn program_asan_build program_tsan_build)
