/* Preloaded, it makes MPI_Wtime the stand-in GPU's own account of its work, so times are exact. */
#include "tests/gpu/gpu.h"

#include <mpi.h>

double MPI_Wtime(void)
{
    return gpu_add_time(1e-12);
}
