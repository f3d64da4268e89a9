add_executable(waits waits.c)
target_compile_options(waits PRIVATE -O2 -g -fomit-frame-pointer)
target_compile_definitions(waits PRIVATE _GNU_SOURCE)
target_include_directories(waits PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(waits PRIVATE Threads::Threads)

prof_tests(clocks prof_capture)
add_dependencies(test_clocks waits workloads product)
