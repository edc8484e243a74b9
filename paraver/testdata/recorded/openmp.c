/* Two threads in each rank. The argument says how they wait for each other. */
#include <mpi.h>
#include <omp.h>
#include <string.h>

#include "pause.h"

/* The master works alone for FAST ms. Rank 1 then has twice the parallel work of rank 0,
 * and thread 1 has twice that of thread 0. */
static void hybrid(int rank) {
	work(FAST);
#pragma omp parallel
	work(2 * FAST * (1 + rank) * (1 + omp_get_thread_num()));
	MPI_Barrier(MPI_COMM_WORLD);
}

/* The other thread takes the long task, and the master waits for it after the short one. */
static void tasks(void) {
#pragma omp parallel
#pragma omp master
	{
#pragma omp task
		work(SLOW);
		work(FAST);
#pragma omp taskwait
	}
}

/* Thread 1 works in a critical section that thread 0 wants after FAST ms. */
static void critical(void) {
#pragma omp parallel
	{
		int holder = omp_get_thread_num() == 1;
		work(holder ? 0 : FAST);
#pragma omp critical
		work(holder ? SLOW : 0);
	}
}

int main(int argc, char **argv) {
	int rank, provided;
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	for (int i = 0; i < STEPS; i++) {
		if (strcmp(argv[1], "hybrid") == 0) {
			hybrid(rank);
		} else if (strcmp(argv[1], "tasks") == 0) {
			tasks();
		} else {
			critical();
		}
	}
	MPI_Finalize();
}
