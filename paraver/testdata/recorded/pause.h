#include <errno.h>
#include <time.h>

/* The programs sleep in place of computing, so that their times do not depend on the machine's load. */
static inline void work(int milliseconds) {
	struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
	while (nanosleep(&left, &left) != 0 && errno == EINTR) {
	}
}

enum { STEPS = 5, FAST = 20, SLOW = 100 };
