// Computes in Go and in C by turns.
package main

// __attribute__((noinline)) static void spin_in_c(void) { for (volatile int i = 0; i < 1000000; i++) {} }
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
	rounds, _ := strconv.Atoi(os.Args[1])
	for ; rounds > 0; rounds-- {
		fibonacci(30)
		C.spin_in_c()
	}
}
