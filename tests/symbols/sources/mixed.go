// Go functions and a part of a C function, whose symbols look alike.
package main

// int rarely(int x) __asm__("work.cold");
// __attribute__((noinline)) int rarely(int x) { return x - 1; }
// int work(int x) { return rarely(x) + 1; }
import "C"

//go:noinline
func part(x int) int { return x * x }

//go:noinline
func cold(x int) int { return x + 2 }

func main() { println(part(cold(int(C.work(3))))) }
