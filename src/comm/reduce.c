#include "comm/reduce.h"

#include <string.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature */
static void merge(void *input, void *output, int *count, MPI_Datatype *type)
{
    (void)type;
    /* Through copies, since the library's scratch space for a type of bytes may be unaligned. */
    for (size_t i = 0; i < (size_t)*count; i++) {
        struct moments from, into;
        memcpy(&from, (const char *)input + i * sizeof from, sizeof from);
        memcpy(&into, (const char *)output + i * sizeof into, sizeof into);
        moments_merge(&into, &from);
        memcpy((char *)output + i * sizeof into, &into, sizeof into);
    }
}

int allreduce_moments(struct moments *moments, size_t count, MPI_Comm comm)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Op operation = MPI_OP_NULL;
    LIBRARY(MPI_Type_contiguous)((int)sizeof *moments, MPI_BYTE, &type);
    LIBRARY(MPI_Type_commit)(&type);
    LIBRARY(MPI_Op_create)(merge, 1, &operation);
    const int code =
        LIBRARY(MPI_Allreduce)(MPI_IN_PLACE, moments, (int)count, type, operation, comm);
    LIBRARY(MPI_Op_free)(&operation);
    LIBRARY(MPI_Type_free)(&type);
    return code;
}
