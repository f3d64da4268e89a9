# scripts/interpreters runs the same checks on other versions, for longer, and adds those of `prof compare`.
find_program(system_python python3 HINTS /usr/bin)
# These may be installed after the build is configured.
set(system_ruby /usr/bin/ruby:ruby)
set(later_python ${PROJECT_SOURCE_DIR}/tests/python3.12/bin/python3.12:python3.12)

function(interpreter_test name interpreter)
  add_test(NAME "interpreters: ${name}" COMMAND ${system_python} -B check.py ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties("interpreters: ${name}" PROPERTIES LABELS interpreters TIMEOUT 600 SKIP_RETURN_CODE 77
    ENVIRONMENT "TESTED_PROF=$<TARGET_FILE:prof>;TESTED_INTERPRETER=${interpreter}")
endfunction()

foreach(language python ruby)
  set(program ${system_${language}})
  interpreter_test("${language}: no stack of 100,000 is impossible" ${program} TwoPaths)
  interpreter_test("${language}: every construct has its true stack" ${program} Constructs)
  interpreter_test("${language}: code that is made and dropped keeps its names" ${program} Churn)
  interpreter_test("${language}: known shares come out within 3 points" ${program} Shares)
  interpreter_test("${language}: embedded, unknown or turned off" ${program} Embedding)
  interpreter_test("${language}: waits, dumps, captures and views have the frames" ${program} Waiting Segments Views)
  interpreter_test("${language}: heap samples have the frames" ${program} Heap)
endforeach()
interpreter_test("ruby: YJIT leaves the names right" ${system_ruby} GeneratedCode)
interpreter_test("python: -X perf shows no function twice" ${later_python} GeneratedCode)

# Never built from here: these tell the linter how the files are compiled.
pkg_check_modules(PYTHON QUIET python3)
pkg_check_modules(RUBY QUIET ruby)
add_library(interpreter_programs OBJECT EXCLUDE_FROM_ALL programs/extension_py.c programs/extension_rb.c)
target_include_directories(interpreter_programs SYSTEM PRIVATE ${PYTHON_INCLUDE_DIRS} ${RUBY_INCLUDE_DIRS})
