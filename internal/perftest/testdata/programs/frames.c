/* Each phase spends its time below one kind of frame that is hard to unwind. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, noclone))
#define NO_TAIL_CALL __asm__ volatile("")

static long rounds = 20000000;
static volatile double sink;
static volatile sig_atomic_t handled;

static inline double mix(double x, long i) { return x * 0.5 + i; }

KEEP void burn(long n) {
  for (long i = 0; i < n; i++) sink = mix(sink, i);
}

static int compare(const void *a, const void *b) {
  burn(rounds / 40);
  return *(const int *)a - *(const int *)b;
}

KEEP void through_libc(void) {
  int v[16];
  for (int i = 0; i < 16; i++) v[i] = i * 7 % 16;
  qsort(v, 16, sizeof *v, compare);
  sink += v[0];
}

KEEP void on_alarm(int signal) {
  burn(rounds);
  handled = signal;
}

KEEP void interrupted(void) {
  signal(SIGALRM, on_alarm);
  ualarm(5000, 0);
  while (!handled) {}
}

KEEP void in_vdso(void) {
  struct timespec t;
  for (long i = 0; i < rounds / 10; i++) clock_gettime(CLOCK_MONOTONIC, &t);
}

KEEP void variable(int n) {
  volatile char bytes[n], *more = alloca(n);
  volatile double aligned[8] __attribute__((aligned(64)));
  bytes[0] = more[0] = aligned[0] = 1;
  burn(rounds);
  sink += bytes[0] + more[0] + aligned[0];
}

KEEP void deep(int levels) {
  volatile char bytes[1024];
  bytes[0] = 1;
  levels ? deep(levels - 1) : burn(rounds);
  sink += bytes[0];
}

KEEP void nap(void) {
  usleep(100000);
  NO_TAIL_CALL;
}

KEEP void *worker(void *result) {
  burn(rounds);
  return result;
}

KEEP __attribute__((noreturn)) void finish(void) {
  burn(rounds);
  exit(0);
}

int main(int argc, char **argv) { /* argument: the rounds of each phase */
  pthread_t thread;
  if (argc > 1) rounds = atol(argv[1]);
  through_libc();
  interrupted();
  in_vdso();
  variable(100 * argc);
  deep(80);
  nap();
  pthread_create(&thread, 0, worker, 0);
  pthread_join(thread, 0);
  finish();
}
