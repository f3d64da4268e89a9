// Goroutines that never yield, beside a garbage collector that must stop them: Go does that with SIGURG.
package main

import (
	"fmt"
	"runtime"
	"sync/atomic"
)

var stop int32

func spinUntilStopped(done chan bool) {
	for atomic.LoadInt32(&stop) == 0 {
	}
	done <- true
}

func main() {
	done := make(chan bool)
	for i := 0; i < 2; i++ {
		go spinUntilStopped(done)
	}
	results := make(chan uint64)
	var total uint64
	for round := 0; round < 3; round++ {
		for i := 0; i < 50; i++ {
			go func(seed int) { results <- mix(uint64(seed)) }(round + i)
		}
		for i := 0; i < 50; i++ {
			total += <-results
		}
		runtime.GC()
	}
	atomic.StoreInt32(&stop, 1)
	<-done
	<-done
	fmt.Println(total)
}
