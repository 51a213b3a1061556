#include "comm/clocks.h"

#include <math.h>

enum { EXCHANGES = 16 };

/* The quickest exchange has the least room for the two directions to differ. */
static struct clock_offset ask(int parent, MPI_Comm comm, int tag, double (*now)(void))
{
    struct clock_offset best = {0, 0};
    double quickest = INFINITY;
    for (int i = 0; i < EXCHANGES; i++) {
        double reference = 0;
        const double sent = now();
        LIBRARY(MPI_Send)(&reference, 1, MPI_DOUBLE, parent, tag, comm);
        LIBRARY(MPI_Recv)(&reference, 1, MPI_DOUBLE, parent, tag, comm, MPI_STATUS_IGNORE);
        const double trip = now() - sent;
        if (trip < quickest) {
            quickest = trip;
            best = (struct clock_offset){sent + trip / 2, reference - (sent + trip / 2)};
        }
    }
    return best;
}

static void answer(int child, double offset, MPI_Comm comm, int tag, double (*now)(void))
{
    for (int i = 0; i < EXCHANGES; i++) {
        double reference = 0;
        LIBRARY(MPI_Recv)(&reference, 1, MPI_DOUBLE, child, tag, comm, MPI_STATUS_IGNORE);
        reference = now() + offset;
        LIBRARY(MPI_Send)(&reference, 1, MPI_DOUBLE, child, tag, comm);
    }
}

struct clock_offset clock_offset_measure(MPI_Comm comm, int tag, double (*now)(void))
{
    int rank = 0, ranks = 0;
    LIBRARY(MPI_Comm_rank)(comm, &rank);
    LIBRARY(MPI_Comm_size)(comm, &ranks);
    struct clock_offset own = {now(), 0};
    for (long long aligned = 1; aligned < ranks; aligned *= 2)
        if (rank < aligned && rank + aligned < ranks)
            answer(rank + (int)aligned, own.offset, comm, tag, now);
        else if (rank >= aligned && rank < 2 * aligned)
            own = ask(rank - (int)aligned, comm, tag, now);
    return own;
}
