# Makes the static library prof_NAME of every source file below the calling folder.
function(prof_stage name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(prof_${name} STATIC ${sources})
  target_include_directories(prof_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(prof_${name} PUBLIC ${ARGN})
  target_compile_options(prof_${name} PUBLIC ${PROF_SANITIZER_FLAGS})
  target_link_options(prof_${name} PUBLIC ${PROF_SANITIZER_FLAGS})
endfunction()

# In order of dependence: a stage uses only those before it.
foreach(stage base profile recording unwinding symbols session output page comparison cli)
  add_subdirectory(${stage})
endforeach()
