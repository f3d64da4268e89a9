add_library(unwinding_support STATIC process_image.cpp tracee.cpp single_stepper.cpp ${PROF_CPU}/cpu.cpp)
target_compile_definitions(unwinding_support PUBLIC PROF_CPU="${PROF_CPU}")
target_compile_options(unwinding_support PRIVATE -O1)
target_link_libraries(unwinding_support PUBLIC prof_unwinding test_support)

prof_tests(unwinding unwinding_support)
add_dependencies(test_unwinding prof prof_preload)

add_executable(bench_unwind bench_unwind.cpp)
target_compile_options(bench_unwind PRIVATE -O2)
target_link_libraries(bench_unwind PRIVATE unwinding_support)
