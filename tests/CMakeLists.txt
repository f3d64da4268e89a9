find_package(Catch2 REQUIRED)
include(Catch)

# Tests are mostly macros, which take long to optimise and gain nothing from it.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC prof_base)
target_compile_definitions(test_support PUBLIC CATCH_CONFIG_FAST_COMPILE
  PROF_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PROF_BINARY_DIR="${PROJECT_BINARY_DIR}")

# Makes the Catch2 program test_NAME of the calling folder's *_test.cpp files.
function(prof_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE test_support Catch2::Catch2WithMain ${ARGN})
  catch_discover_tests(test_${name} TEST_PREFIX "${name}: " PROPERTIES LABELS ${name} TIMEOUT 300
    SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file ${folders})
  get_filename_component(folder ${file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
