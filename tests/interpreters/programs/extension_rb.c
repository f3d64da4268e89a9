// A Ruby extension whose two functions each call the method that their argument names.
#include <ruby.h>

#include "extension.h"

static VALUE native_outer(VALUE self, VALUE name) {
  const VALUE result = rb_funcallv(self, rb_sym2id(name), 0, NULL);
  native_work();
  return result;
}

static VALUE native_inner(VALUE self, VALUE name) {
  native_work();
  const VALUE result = rb_funcallv(self, rb_sym2id(name), 0, NULL);
  native_work();
  return result;
}

void Init_extension(void) {
  const VALUE module = rb_define_module("Extension");
  rb_define_module_function(module, "outer", native_outer, 1);
  rb_define_module_function(module, "inner", native_inner, 1);
}
