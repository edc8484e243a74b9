/* One thread works while it holds a mutex that the main thread wants after FAST ms. They then meet at a barrier. */
#include <pthread.h>

#include "pause.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static void *run(void *holder) {
	for (int i = 0; i < STEPS; i++) {
		pthread_barrier_wait(&barrier);
		work(holder ? 0 : FAST);
		pthread_mutex_lock(&mutex);
		work(holder ? SLOW : 0);
		pthread_mutex_unlock(&mutex);
	}
	work(holder ? SLOW : FAST);
	return NULL;
}

int main(void) {
	pthread_t other;
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&other, NULL, run, &other);
	run(NULL);
	pthread_join(other, NULL);
}
