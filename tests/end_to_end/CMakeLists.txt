add_executable(end_to_end_subject subject.c)
set_target_properties(end_to_end_subject PROPERTIES OUTPUT_NAME subject)
target_include_directories(end_to_end_subject PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(end_to_end_subject PRIVATE -O2 -g -fomit-frame-pointer)

pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
prof_tests(end_to_end PkgConfig::ZSTD)
add_dependencies(test_end_to_end product workloads program_thread_shares end_to_end_subject)
