package main

func mix(x uint64) uint64 {
	for i := 0; i < 300000; i++ {
		x = x*6364136223846793005 + 1
	}
	return x
}
