prof_library(base fmt::fmt Threads::Threads Boost::headers)
