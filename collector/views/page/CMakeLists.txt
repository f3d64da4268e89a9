find_package(ZLIB REQUIRED)

file(GLOB web_files CONFIGURE_DEPENDS web/*)
set(assets ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
add_custom_command(OUTPUT ${assets}
  COMMAND ${CMAKE_COMMAND} -DWEB=${CMAKE_CURRENT_SOURCE_DIR}/web -DOUTPUT=${assets}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${web_files}
  COMMENT "Embedding the page's script and style" VERBATIM)

prof_stage(page prof_output ZLIB::ZLIB)
target_sources(prof_page PRIVATE ${assets})
