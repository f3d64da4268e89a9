// Wrappers of functions that a libc may lack, or keep in a library that is not loaded. Each is exported under
// glibc's symbol versions alone, none of them the default, so only a program that was linked against the
// function finds it.
#pragma once

#include <mqueue.h>
#include <pthread.h>
#include <sys/types.h>
#include <threads.h>

#include <csignal>
#include <ctime>

#include "preload/handler/machine.h"
#include "preload/process/next.h"

// Exports prof_versioned_NAME, which this file defines, as a version of NAME. versions.map lists the
// versions.
#define PROF_EXPORT_VERSION(name, version) asm(".symver prof_versioned_" #name ", " #name "@" version)

PROF_EXPORT pid_t prof_versioned__Fork() noexcept;
PROF_EXPORT void prof_versioned___deregister_frame(void* frames);
PROF_EXPORT void prof_versioned___register_frame(void* frames);
PROF_EXPORT int prof_versioned_execveat(int fd, const char* path, char* const* arguments,
                                        char* const* environment, int flags) noexcept;
PROF_EXPORT int prof_versioned_mq_notify(mqd_t queue, const sigevent* event) noexcept;
PROF_EXPORT int prof_versioned_pthread_cancel(pthread_t thread);
PROF_EXPORT int prof_versioned_thrd_create(thrd_t* thread, thrd_start_t routine, void* argument);
PROF_EXPORT int prof_versioned_timer_create(clockid_t clock, sigevent* event, timer_t* timer) noexcept;
PROF_EXPORT pid_t prof_versioned_wait(int* status);
