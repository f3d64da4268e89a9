# The man page and the completions are made from the commands' own definitions, so they cannot go stale.
add_executable(prof_describe describe_main.cpp)
target_link_libraries(prof_describe PRIVATE prof_cli)

set(made ${CMAKE_CURRENT_BINARY_DIR})
set(descriptions ${made}/prof.1 ${made}/prof.bash ${made}/prof.zsh ${made}/prof.fish)
add_custom_command(OUTPUT ${descriptions}
  COMMAND prof_describe ${made}
  DEPENDS prof_describe
  COMMENT "Writing the man page and shell completions" VERBATIM)
add_custom_target(prof_manual ALL DEPENDS ${descriptions})

# The folders are fixed rather than GNUInstallDirs': prof and libprof.so find each other as ../lib and ../bin,
# which is what lets the tree move.
install(TARGETS prof RUNTIME DESTINATION bin)
# As a file, which packaging does not strip: the library's frames appear in profiles and need their names.
install(FILES $<TARGET_FILE:prof_preload> $<TARGET_FILE:prof_preload_musl> $<TARGET_FILE:prof_preload_heap>
  $<TARGET_FILE:prof_preload_heap_musl> DESTINATION lib)
install(FILES ${PROJECT_SOURCE_DIR}/preload/prof.h DESTINATION include)
install(FILES ${made}/prof.1 DESTINATION share/man/man1)
install(FILES ${made}/prof.bash DESTINATION share/bash-completion/completions RENAME prof)
install(FILES ${made}/prof.fish DESTINATION share/fish/vendor_completions.d)
# Debian's zsh looks in the first below /usr/local, and in the second below /usr.
install(FILES ${made}/prof.zsh DESTINATION share/zsh/site-functions RENAME _prof)
install(FILES ${made}/prof.zsh DESTINATION share/zsh/vendor-completions RENAME _prof)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/prof OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/prof)
