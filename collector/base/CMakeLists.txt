pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

prof_library(base fmt::fmt Threads::Threads Boost::headers)
target_link_libraries(prof_base PRIVATE PkgConfig::UTF8PROC)
