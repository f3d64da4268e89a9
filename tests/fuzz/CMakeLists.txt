# Each NAME_fuzzer.cpp is linked with the stages whose headers it includes. Only scripts/fuzz builds them;
# elsewhere they are declared so that the linter knows their flags.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source ${fuzzers})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} includes REGEX "^#include \"collector/")
  list(TRANSFORM includes REPLACE "^#include \"collector/([a-z_]+)/.*" "prof_\\1")
  target_link_libraries(${name} PRIVATE prof_base ${includes})
  target_compile_options(${name} PRIVATE -O1)
endforeach()
