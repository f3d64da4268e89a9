add_executable(end_to_end_subject subject.c)
set_target_properties(end_to_end_subject PROPERTIES OUTPUT_NAME subject)
target_include_directories(end_to_end_subject PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(end_to_end_subject PRIVATE -O2 -g -fomit-frame-pointer)
target_link_libraries(end_to_end_subject PRIVATE ${CMAKE_DL_LIBS})

add_library(failing_new MODULE failing_new.cpp)

pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
prof_tests(end_to_end PkgConfig::ZSTD)
add_dependencies(test_end_to_end product workloads program_thread_shares program_deleted_libraries
  program_deleted_libraries_1 end_to_end_subject failing_new)
