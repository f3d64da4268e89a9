function(add_scenario title name)
  add_test(NAME "real_programs: ${title}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${PROJECT_BINARY_DIR}/bin/prof ${name} ${ARGN})
  set_tests_properties("real_programs: ${title}" PROPERTIES LABELS real_programs TIMEOUT 500
    SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

# The quick scenarios. scripts/real-programs runs them all.
foreach(name absl_mutex go make_parallel node openmp python_multiprocessing redis ruby shell_pipeline)
  add_scenario(${name} ${name})
endforeach()

# These have their own uses for signals, and each clock sends its signal in a different way.
foreach(name postgresql qemu_user sbcl)
  foreach(clock auto timer)
    add_scenario("${name} (${clock})" ${name} --clock ${clock})
  endforeach()
endforeach()

# Never built from here: these tell the linter how the files are compiled.
pkg_check_modules(RUBY QUIET ruby)
add_library(ruby_ticker MODULE EXCLUDE_FROM_ALL ruby/ticker.c)
target_include_directories(ruby_ticker SYSTEM PRIVATE ${RUBY_INCLUDE_DIRS})
add_library(go_host OBJECT EXCLUDE_FROM_ALL go/host.c)
