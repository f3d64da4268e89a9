// Computes in Go and in C by turns, for some seconds of CPU that the two share equally.
package main

// #include <time.h>
// __attribute__((noinline)) static void spin_in_c(void) { for (volatile int i = 0; i < 1000000; i++) {} }
// static double cpu_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }
import "C"
import (
	"os"
	"strconv"
)

//go:noinline
func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	const turn = 0.05
	for now := 0.0; now < seconds; now += 2 * turn {
		for float64(C.cpu_seconds()) < now+turn {
			fibonacci(27)
		}
		for float64(C.cpu_seconds()) < now+2*turn {
			C.spin_in_c()
		}
	}
}
