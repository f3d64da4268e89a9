prof_library(launch prof_recording)
