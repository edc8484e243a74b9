/* One thread blocks for good, one sleeps by turns, and the first waits for a line of
   input and then spins. A line of output says that the first two are on their way. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

volatile long turns;

__attribute__((noinline)) void *forever(void *none) {
  for (;;) pause();
}

__attribute__((noinline)) void *by_turns(void *none) {
  for (;; turns++) usleep(150000);
}

__attribute__((noinline)) void await_input(void) { turns += getchar(); }

int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, forever, 0);
  pthread_create(&thread, 0, by_turns, 0);
  puts("ready");
  fflush(stdout);
  await_input();
  for (;;) turns++;
}
