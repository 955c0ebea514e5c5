/* Passes a token round the ranks, through shared memory. Then, by its argument: "wait" never
 * ends, "grow" takes memory until it is killed, and "abort" gives up before the token. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank = 0;
    int size = 0;
    int token = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc > 1 && strcmp(argv[1], "abort") == 0 && rank == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (rank > 0)
        MPI_Recv(&token, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    token += rank + 1;
    MPI_Send(&token, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Recv(&token, 1, MPI_INT, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("token %d\n", token);
        fflush(stdout);
    }
    if (argc > 1 && strcmp(argv[1], "wait") == 0)
        sleep(600);
    for (int step = 0; argc > 1 && strcmp(argv[1], "grow") == 0 && step < 2048; step++)
        explicit_bzero(malloc(1 << 20), 1 << 20);
    MPI_Finalize();
    return 0;
}
