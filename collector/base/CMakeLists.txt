prof_stage(base fmt::fmt Threads::Threads)
