# Recordings that keep all the collector's threads busy, for ThreadSanitizer to watch.
if(PROF_SANITIZE STREQUAL thread)
  prof_tests(threads prof_launch)
  target_sources(test_threads PRIVATE ../recording/drain_threads_test.cpp ../capture/mock_program.cpp
    ../unwinding/${PROF_CPU}/cpu.cpp)
  add_dependencies(test_threads prof workload_many_threads program_deleted_libraries
    program_deleted_libraries_1 program_dlclose_reuse program_dlclose_reuse_1 program_dlclose_reuse_2
    program_thread_shares workload_changing_stacks)
else()
  # Never built: this tells the linter how the file is compiled.
  add_library(test_threads OBJECT EXCLUDE_FROM_ALL races_test.cpp)
  target_link_libraries(test_threads PRIVATE test_support)
endif()
