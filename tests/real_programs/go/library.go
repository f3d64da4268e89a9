package main

import "C"
import "runtime"

//export SpinInGo
func SpinInGo() C.ulong {
	sum := uint64(1)
	for round := 0; round < 20; round++ {
		collected := make(chan bool)
		go func() { runtime.GC(); collected <- true }()
		for i := 0; i < 5000000; i++ {
			sum = sum*6364136223846793005 + 1
		}
		<-collected
	}
	return C.ulong(sum)
}

func main() {}
