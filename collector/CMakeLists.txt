# A folder may use only those before it.
set(folders base elf profile analysis unwinding interpreters symbols capture recording launch views remote gate cli)

# Makes the static library prof_NAME of the source files below the calling folder, but for any *main.cpp. The
# other arguments are the libraries that it links.
function(prof_library name)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.h)
  list(FIND folders ${name} position)
  list(SUBLIST folders 0 ${position} earlier)
  string(JOIN "|" allowed ${earlier} ${name})
  set(check ${PROJECT_SOURCE_DIR}/collector/check_includes.cmake)
  add_custom_command(OUTPUT includes.checked
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} -DALLOWED=${allowed} -P ${check}
    COMMAND ${CMAKE_COMMAND} -E touch includes.checked
    DEPENDS ${files} ${check}
    COMMENT "Checking what ${name} includes" VERBATIM)
  foreach(library ${ARGN})
    if(library MATCHES "^prof_(.*)" AND NOT CMAKE_MATCH_1 IN_LIST earlier)
      message(FATAL_ERROR "${name} may not link ${library}, which does not come before it")
    endif()
  endforeach()

  keep_this_cpu(files)
  list(FILTER files EXCLUDE REGEX "main\\.cpp$")
  add_library(prof_${name} STATIC ${files} includes.checked)
  set_target_properties(prof_${name} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
  target_include_directories(prof_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(prof_${name} PUBLIC ${ARGN})
  # UBSan doubles the time to compile, and would find little in the tests' own code.
  string(REPLACE ",undefined" "" flags_for_users "${PROF_SANITIZER_FLAGS}")
  target_compile_options(prof_${name} PRIVATE ${PROF_SANITIZER_FLAGS} INTERFACE ${flags_for_users})
  target_link_options(prof_${name} PUBLIC ${PROF_SANITIZER_FLAGS} ${PROF_SANITIZER_LINK_FLAGS})
  precompile_headers(prof_${name} prof_base)
endfunction()

foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
