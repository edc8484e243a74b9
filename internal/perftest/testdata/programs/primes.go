// Primes has one hot leaf without a frame, and two callers of it in the ratio 3 : 1. It imports
// nothing, so that building it for another target compiles only the runtime.
package main

func divides(d, n int) bool { return n%d == 0 }

//go:noinline
func isPrime(n int) bool {
	for d := 2; d*d <= n; d++ {
		if divides(d, n) {
			return false
		}
	}
	return true
}

//go:noinline
func often() (count int) {
	for n := range 3 * 600_000 {
		if isPrime(n % 600_000) {
			count++
		}
	}
	return count
}

//go:noinline
func seldom() (count int) {
	for n := range 600_000 {
		if isPrime(n) {
			count++
		}
	}
	return count
}

func main() {
	if often() != 3*seldom() {
		panic("the counts disagree")
	}
}
