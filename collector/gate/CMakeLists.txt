prof_library(gate prof_views)
