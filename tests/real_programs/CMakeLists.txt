# The quick scenarios. scripts/real-programs runs them all.
foreach(name absl_mutex go make_parallel node python_multiprocessing redis ruby shell_pipeline)
  add_test(NAME "real_programs: ${name}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${PROJECT_BINARY_DIR}/bin/prof ${name})
  set_tests_properties("real_programs: ${name}" PROPERTIES LABELS real_programs TIMEOUT 500
    SKIP_REGULAR_EXPRESSION "SKIPPED:")
endforeach()

# Never built from here: these tell the linter how the files are compiled.
pkg_check_modules(RUBY QUIET ruby)
add_library(ruby_ticker MODULE EXCLUDE_FROM_ALL ruby/ticker.c)
target_include_directories(ruby_ticker SYSTEM PRIVATE ${RUBY_INCLUDE_DIRS})
add_library(go_host OBJECT EXCLUDE_FROM_ALL go/host.c)
