find_package(ZLIB REQUIRED)

set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
file(GLOB web_files CONFIGURE_DEPENDS page/web/*)
set(assets ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
add_custom_command(OUTPUT ${assets}
  COMMAND ${CMAKE_COMMAND} -DWEB=${page}/web -DOUTPUT=${assets} -P ${page}/embed.cmake
  DEPENDS page/embed.cmake ${web_files}
  COMMENT "Embedding the page's script and style" VERBATIM)

prof_library(views prof_analysis prof_symbols ZLIB::ZLIB)
target_sources(prof_views PRIVATE ${assets})
target_include_directories(prof_views SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
