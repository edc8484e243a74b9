/* Samples itself where perf cannot, as under an emulator of arm64. For each sample it
   writes the 33 registers, the compiler's own backtrace, and the stack, each after its size. */
#define _GNU_SOURCE
#include <alloca.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>

#define KEEP __attribute__((noinline, noclone))

static char *top;
static volatile long samples, sink;

static void put(const void *data, long size) {
  fwrite(&size, sizeof size, 1, stdout);
  fwrite(data, 1, size, stdout);
}

static void sample(int signal, siginfo_t *info, void *context) {
  mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
  void *trace[64];
  int n = backtrace(trace, 64), first = 0;
  while (first < n && trace[first] != (void *)m->pc) first++;
  put(m->regs, 33 * 8);
  put(trace + first, 8 * (n - first));
  put((char *)m->sp, top - (char *)m->sp);
  samples++;
}

KEEP long leaf(long x) { return x * x + sink; }

KEEP void variable(int n) {
  volatile char *bytes = alloca(n);
  for (int i = 0; i < 4; i++) bytes[i] = leaf(i);
}

static int compare(const void *a, const void *b) {
  variable(64 + *(const int *)a);
  return *(const int *)a - *(const int *)b;
}

KEEP void sorting(long until) {
  while (samples < until) {
    int v[8] = {5, 2, 7, 0, 3, 6, 1, 4};
    qsort(v, 8, sizeof *v, compare);
  }
}

KEEP void handler(int signal) {
  sorting(120);
  sink++;
}

int main(int argc, char **argv) {
  void *warm[1];
  struct sigaction action = {.sa_sigaction = sample, .sa_flags = SA_SIGINFO};
  top = (char *)argv;
  backtrace(warm, 1);
  sigaction(SIGALRM, &action, 0);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, 0);
  sorting(80);
  signal(SIGUSR1, handler);
  raise(SIGUSR1);
  signal(SIGALRM, SIG_IGN);
}
