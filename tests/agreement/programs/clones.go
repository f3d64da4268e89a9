// Go names that look like a C compiler's clones of main.
package main

import "C"

var sum int

//go:noinline
func part() {
	for i := 0; i < 300000000; i++ {
		sum += i
	}
}

//go:noinline
func cold() {
	for i := 0; i < 200000000; i++ {
		sum -= i
	}
}

func main() { part(); cold() }
