// A library whose static function lies right after an exported one.
#include <stdlib.h>

int exported(int value) { return value * 3; }

__attribute__((noinline, used)) static int hidden(const char* text) { return atoi(text) + rand(); }

int caller(const char* text) { return hidden(text) + 1; }

int __GI___library_fetch(int value) { return value + rand(); }
extern int __fetch(int) __attribute__((alias("__GI___library_fetch")));
extern int fetch(int) __attribute__((weak, alias("__GI___library_fetch")));
extern int fetch64(int) __attribute__((weak, alias("__GI___library_fetch")));

// What a compiler would call the cold part of that function.
int fetch_rarely(int value) __asm__("__GI___library_fetch.cold");
int fetch_rarely(int value) { return value - rand(); }
