# The list of hard programs, and how to build them for another libc than the system's.

# Starting the collector from inside the process matters to these, so they also run under LD_PRELOAD alone.
set(preloaded asan_build close_all_fds daemon drop_privileges errno_kept exec_chain hidden_threads
  main_thread_exits no_traces own_allocator seccomp_allowlist seccomp_strict single_threaded tsan_build
  wait_all_children)

# These also run with the heap recorded. PROF_TEST_HEAP does that for all of them: see the runner.
set(with_heap fork_among_threads seccomp_allowlist small_thread_stack thread_churn vfork_spawn)

function(read_header_line source key result)
  file(STRINGS ${source} line REGEX "^// ${key}: ")
  string(REPLACE "// ${key}: " "" line "${line}")
  separate_arguments(line)
  set(${result} ${line} PARENT_SCOPE)
endfunction()

file(GLOB hard_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
foreach(cpu ${PROF_CPUS})
  if(NOT cpu STREQUAL PROF_CPU)
    list(FILTER hard_sources EXCLUDE REGEX "_${cpu}\\.c$")
  endif()
endforeach()

# add_hard_programs(LABEL CC COMPILER [CXX COMPILER] FLAGS FLAG... MODES MODE... [EXCEPT NAME...] [MORE SOURCE...])
# builds them in the target LABEL_programs, and adds their tests.
function(add_hard_programs label)
  cmake_parse_arguments(PARSE_ARGV 1 option "" "CC;CXX" "FLAGS;MODES;EXCEPT;MORE")
  set(folder ${PROJECT_SOURCE_DIR}/tests/programs)
  file(GLOB headers ${folder}/*.h)
  set(outputs)
  foreach(source ${hard_sources} ${option_MORE})
    get_filename_component(name ${source} NAME_WE)
    if(name IN_LIST option_EXCEPT)
      continue()
    endif()
    read_header_line(${source} flags flags)
    read_header_line(${source} plugins plugin_count)
    set(compile ${option_CC})
    if(source MATCHES "cpp$")
      set(compile ${option_CXX} -std=c++20)
    endif()
    list(APPEND compile -O2 -g -fomit-frame-pointer -I${PROJECT_SOURCE_DIR} ${flags} ${source} ${option_FLAGS})

    set(command ${CMAKE_CURRENT_BINARY_DIR}/${name})
    add_custom_command(OUTPUT ${command} COMMAND ${compile} -Wl,-rpath,$ORIGIN -o ${command}
      DEPENDS ${source} ${headers} VERBATIM)
    if(plugin_count)
      foreach(number RANGE 1 ${plugin_count})
        set(plugin ${CMAKE_CURRENT_BINARY_DIR}/lib${name}_${number}.so)
        add_custom_command(OUTPUT ${plugin} COMMAND ${compile} -shared -fPIC -DPLUGIN=${number} -o ${plugin}
          DEPENDS ${source} ${headers} VERBATIM)
        list(APPEND command ${plugin})
      endforeach()
    endif()
    list(APPEND outputs ${command})

    foreach(mode ${option_MODES})
      if(NOT mode MATCHES "^preload" OR name IN_LIST preloaded)
        add_test(NAME "${label}: ${name} (${mode})" COMMAND run_hard_program ${mode} ${source} ${command})
        set_tests_properties("${label}: ${name} (${mode})" PROPERTIES LABELS ${label} TIMEOUT 300
          SKIP_REGULAR_EXPRESSION "SKIPPED:")
      endif()
    endforeach()
  endforeach()
  add_custom_target(${label}_programs ALL DEPENDS ${outputs})
  add_dependencies(${label}_programs run_hard_program prof prof_preload)
endfunction()
