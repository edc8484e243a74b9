/* In each step one rank works for SLOW ms and the others for FAST ms. The argument says how they then meet. */
#include <extrae.h>
#include <mpi.h>
#include <string.h>

#include "pause.h"

static int rank, ranks;
static double in[8], out[8];

static void step(int slow) { work(rank == slow ? SLOW : FAST); }
static void allreduce(MPI_Comm on) { MPI_Allreduce(in, out, 1, MPI_DOUBLE, MPI_SUM, on); }

static void probe(void) {
	for (int i = 0; i < STEPS; i++) {
		step(1);
		if (rank == 1) {
			MPI_Send(in, 8, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
		} else {
			MPI_Probe(1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
			MPI_Recv(out, 8, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		}
		MPI_Barrier(MPI_COMM_WORLD);
	}
}

static void poll(void) {
	for (int i = 0; i < STEPS; i++) {
		step(1);
		if (rank == 1) {
			MPI_Send(in, 8, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
		} else {
			MPI_Request request;
			MPI_Irecv(out, 8, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &request);
			for (int done = 0; !done;) {
				MPI_Test(&request, &done, MPI_STATUS_IGNORE);
			}
		}
		MPI_Barrier(MPI_COMM_WORLD);
	}
}

/* The slow rank receives, and the other's send cannot complete before that. */
static void issend(void) {
	for (int i = 0; i < STEPS; i++) {
		step(1);
		if (rank == 1) {
			MPI_Recv(out, 8, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		} else {
			MPI_Request request;
			MPI_Issend(in, 8, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &request);
			MPI_Wait(&request, MPI_STATUS_IGNORE);
		}
	}
}

static void iallreduce(void) {
	for (int i = 0; i < STEPS; i++) {
		MPI_Request request;
		step(1);
		MPI_Iallreduce(in, out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
}

/* The ranks form a line with the slow one at its end. */
static void neighbours(void) {
	MPI_Comm line;
	MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, (int[]){0}, 0, &line);
	for (int i = 0; i < STEPS; i++) {
		step(0);
		MPI_Neighbor_alltoall(in, 1, MPI_DOUBLE, out, 1, MPI_DOUBLE, line);
		MPI_Barrier(MPI_COMM_WORLD);
	}
}

/* With a binomial tree, rank 2 is an inner rank that needs rank 3. */
static void reduce(void) {
	for (int i = 0; i < STEPS; i++) {
		step(3);
		MPI_Reduce(in, out, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
		MPI_Barrier(MPI_COMM_WORLD);
	}
}

static MPI_Win window(void) {
	MPI_Win w;
	MPI_Win_create(out, sizeof out, sizeof out[0], MPI_INFO_NULL, MPI_COMM_WORLD, &w);
	return w;
}

static void fence(void) {
	MPI_Win w = window();
	MPI_Win_fence(0, w);
	for (int i = 0; i < STEPS; i++) {
		step(1);
		MPI_Put(in, 1, MPI_DOUBLE, 1 - rank, 0, 1, MPI_DOUBLE, w);
		MPI_Win_fence(0, w);
	}
	MPI_Win_free(&w);
}

/* Rank 0 exposes its window, and waits for the slow rank to write to it. */
static void epochs(void) {
	MPI_Win w = window();
	MPI_Group all, other;
	MPI_Comm_group(MPI_COMM_WORLD, &all);
	MPI_Group_incl(all, 1, (int[]){1 - rank}, &other);
	for (int i = 0; i < STEPS; i++) {
		step(1);
		if (rank == 0) {
			MPI_Win_post(other, 0, w);
			MPI_Win_wait(w);
		} else {
			MPI_Win_start(other, 0, w);
			MPI_Put(in, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, w);
			MPI_Win_complete(w);
		}
	}
	MPI_Win_free(&w);
}

/* The slow rank works while it holds the lock that the other one wants. */
static void winlock(void) {
	MPI_Win w = window();
	for (int i = 0; i < STEPS; i++) {
		if (rank == 0) {
			work(FAST);
		}
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w);
		if (rank == 1) {
			work(SLOW);
		}
		MPI_Win_unlock(0, w);
		MPI_Barrier(MPI_COMM_WORLD);
	}
	MPI_Win_free(&w);
}

static void intercomm(void) {
	MPI_Comm half, both;
	MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
	MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 7, &both);
	for (int i = 0; i < STEPS; i++) {
		step(3);
		MPI_Barrier(both);
	}
}

static void detail(void) {
	for (int i = 0; i < STEPS; i++) {
		step(1);
		allreduce(MPI_COMM_WORLD);
		for (int k = 0; k < 10; k++) { /* These are below the threshold of burst mode. */
			work(5);
			allreduce(MPI_COMM_WORLD);
		}
	}
}

/* Only the even steps are traced, and the others take 300 ms. */
static void off(void) {
	for (int i = 0; i < STEPS; i++) {
		step(1);
		allreduce(MPI_COMM_WORLD);
		Extrae_shutdown();
		work(300);
		allreduce(MPI_COMM_WORLD);
		Extrae_restart();
	}
}

/* The sender's messages are not traced. */
static void unmatched(void) {
	for (int i = 0; i < STEPS; i++) {
		step(i % 2);
		if (rank == i % 2) {
			PMPI_Send(in, 8, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
		} else {
			MPI_Recv(out, 8, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		}
	}
}

/* A region is marked by an event whose type lies above all of the tracer's. */
static void marked(void) {
	extrae_type_t type = 123456789;
	Extrae_define_event_type(&type, "stage", &(unsigned){2}, (extrae_value_t[]){0, 1}, (char *[]){"none", "assemble"});
	for (int i = 0; i < STEPS; i++) {
		Extrae_event(type, 1);
		step(1);
		Extrae_event(type, 0);
		allreduce(MPI_COMM_WORLD);
	}
}

int main(int argc, char **argv) {
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		{"probe", probe}, {"poll", poll}, {"issend", issend}, {"iallreduce", iallreduce}, {"neighbours", neighbours},
		{"reduce", reduce}, {"fence", fence}, {"epochs", epochs}, {"winlock", winlock}, {"intercomm", intercomm},
		{"detail", detail}, {"off", off}, {"unmatched", unmatched}, {"marked", marked},
	};
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Barrier(MPI_COMM_WORLD);
	for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++) {
		if (strcmp(argv[1], kinds[i].name) == 0) {
			kinds[i].run();
		}
	}
	MPI_Finalize();
}
