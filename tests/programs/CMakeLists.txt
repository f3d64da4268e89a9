# Programs that are hard to profile. Each checks its own behaviour, prints "ok" and exits 0, with a profiler
# or without. Its first comment says what makes it hard, and may have these lines:
#
#   // flags: ...      more flags for the compiler and linker
#   // plugins: N      also build it as N libraries, with -DPLUGIN=1..N, in its RUNPATH, and pass their paths
#   // expect: a;b;c   some stack holds these functions in this order, root first
#   // forbid: a;b     no stack does
#   // warning: TEXT   a warning of the report holds this text

add_subdirectory(runner)

add_compile_options(-O2 -g -fomit-frame-pointer)
include_directories(${PROJECT_SOURCE_DIR})
link_libraries(Threads::Threads ${CMAKE_DL_LIBS})
set(CMAKE_UNITY_BUILD OFF)

include(hard_programs.cmake)

add_custom_target(hard_programs DEPENDS run_hard_program)
foreach(source ${hard_sources})
  get_filename_component(name ${source} NAME_WE)
  read_header_line(${source} flags flags)
  read_header_line(${source} plugins plugin_count)

  set(targets program_${name})
  add_executable(program_${name} ${source})
  set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name})
  if(plugin_count)
    set_target_properties(program_${name} PROPERTIES BUILD_RPATH $ORIGIN)
    foreach(number RANGE 1 ${plugin_count})
      add_library(program_${name}_${number} MODULE ${source})
      target_compile_definitions(program_${name}_${number} PRIVATE PLUGIN=${number})
      list(APPEND targets program_${name}_${number})
    endforeach()
  endif()
  set(command)
  foreach(target ${targets})
    target_compile_options(${target} PRIVATE ${flags})
    target_link_options(${target} PRIVATE ${flags})
    list(APPEND command $<TARGET_FILE:${target}>)
  endforeach()
  add_dependencies(hard_programs ${targets})

  set(modes auto timer wall)
  if(name IN_LIST preloaded)
    list(APPEND modes preload)
  endif()
  foreach(mode ${modes})
    add_test(NAME "programs: ${name} (${mode})" COMMAND run_hard_program ${mode} ${source} ${command})
    set_tests_properties("programs: ${name} (${mode})" PROPERTIES LABELS programs TIMEOUT 300
      SKIP_REGULAR_EXPRESSION "SKIPPED:")
  endforeach()
  if(name IN_LIST with_heap)
    add_test(NAME "programs: ${name} (heap)" COMMAND run_hard_program auto ${source} ${command})
    set_tests_properties("programs: ${name} (heap)" PROPERTIES LABELS programs TIMEOUT 300
      SKIP_REGULAR_EXPRESSION "SKIPPED:" ENVIRONMENT PROF_TEST_HEAP=64)
  endif()
endforeach()
