/* Under main and solve, smooth spins for three times as long as residual does. */
#include <time.h>

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

#define SPIN(seconds) \
	for (double end = now() + (seconds); now() < end;) \
		for (volatile int i = 0; i < 100000; i++)

__attribute__((noinline)) void smooth(void) { SPIN(0.15); }
__attribute__((noinline)) void residual(void) { SPIN(0.05); }

__attribute__((noinline)) void solve(void) {
	smooth();
	residual();
}

int main(void) {
	for (int i = 0; i < 5; i++) {
		solve();
	}
}
