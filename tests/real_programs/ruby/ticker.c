// A Ruby extension that samples the interpreter on SIGPROF, as Ruby's own profilers do.
#include <ruby.h>
#include <ruby/debug.h>
#include <signal.h>
#include <sys/time.h>

static long ticks;

static void sample(void* unused) {
  (void)unused;
  VALUE frames[64];
  int lines[64];
  ticks += rb_profile_frames(0, 64, frames, lines) > 0;
}

static void on_tick(int signal) {
  (void)signal;
  if (ruby_native_thread_p()) rb_postponed_job_register_one(0, sample, NULL);
}

static VALUE start(VALUE self) {
  sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  return self;
}

static VALUE count(VALUE self) {
  (void)self;
  return LONG2NUM(ticks);
}

static VALUE stop(VALUE self) {
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  return count(self);
}

void Init_ticker(void) {
  VALUE ticker = rb_define_module("Ticker");
  rb_define_module_function(ticker, "start", start, 0);
  rb_define_module_function(ticker, "count", count, 0);
  rb_define_module_function(ticker, "stop", stop, 0);
}
