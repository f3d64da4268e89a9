#pragma once

// Without this, libiberty declares a basename that conflicts with glibc's.
#define HAVE_DECL_BASENAME 1
#include <demangle.h>
