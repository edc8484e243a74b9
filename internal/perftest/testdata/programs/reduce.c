/* Rank 0 computes three times as long as the others, which wait in MPI_Allreduce. */
#include <mpi.h>

__attribute__((noinline)) double compute(long n) {
  volatile double x = 0;
  for (long i = 0; i < n; i++) x += i;
  return x;
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < 5; step++) {
    double own = compute(rank ? 5000000 : 15000000), sum;
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
