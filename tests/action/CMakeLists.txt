# Debian's python3-yaml serves Debian's Python, which may not be the first in PATH.
find_program(system_python python3 HINTS /usr/bin)

function(action_test name)
  add_test(NAME "action: ${name}" COMMAND ${system_python} -B ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties("action: ${name}" PROPERTIES LABELS action TIMEOUT 300 SKIP_RETURN_CODE 77
    ENVIRONMENT TESTED_PROF=$<TARGET_FILE:prof>)
endfunction()

action_test("a pull request is blamed for its own slowdown only" steps_test.py Verdicts)
action_test("both sides are checked out from a shallow clone" steps_test.py Sides)
action_test("prof is found or built, and gets the inputs" steps_test.py Inputs)
action_test("actionlint accepts the action and the manual's workflow" actionlint_test.py)
