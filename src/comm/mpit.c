#include "comm/mpit.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* MPI_T is never finalised. MPICH would free the control variables that the running library still
 * reads, and cannot start MPI_T a second time; Open MPI does not survive it after MPI_Finalize. */
bool mpit_start(void)
{
    static bool started;
#if !SIMULATED
    if (!started) {
        /* Open MPI makes the level asked for here the level of the whole library. */
        int level = MPI_THREAD_SINGLE, provided = 0;
        LIBRARY(MPI_Query_thread)(&level);
        started = LIBRARY(MPI_T_init_thread)(level, &provided) == MPI_SUCCESS;
    }
#endif
    return started;
}

bool mpit_matches(const char *patterns, const char *name)
{
    for (;; patterns++) {
        patterns += strspn(patterns, " ");
        const size_t length = strcspn(patterns, ", ");
        char pattern[MPIT_NAME_SIZE];
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        patterns += length;
        if (!*patterns)
            return false;
    }
}

struct mpit_number mpit_number_of(MPI_Datatype datatype)
{
    const struct {
        MPI_Datatype datatype;
        struct mpit_number number;
    } known[] = {
        {MPI_INT, {MPIT_SIGNED, sizeof(int)}},
        {MPI_LONG, {MPIT_SIGNED, sizeof(long)}},
        {MPI_LONG_LONG, {MPIT_SIGNED, sizeof(long long)}},
        {MPI_COUNT, {MPIT_SIGNED, sizeof(MPI_Count)}},
        {MPI_INT32_T, {MPIT_SIGNED, sizeof(int32_t)}},
        {MPI_INT64_T, {MPIT_SIGNED, sizeof(int64_t)}},
        {MPI_UNSIGNED, {MPIT_UNSIGNED, sizeof(unsigned)}},
        {MPI_UNSIGNED_LONG, {MPIT_UNSIGNED, sizeof(unsigned long)}},
        {MPI_UNSIGNED_LONG_LONG, {MPIT_UNSIGNED, sizeof(unsigned long long)}},
        {MPI_UINT32_T, {MPIT_UNSIGNED, sizeof(uint32_t)}},
        {MPI_UINT64_T, {MPIT_UNSIGNED, sizeof(uint64_t)}},
        {MPI_C_BOOL, {MPIT_UNSIGNED, sizeof(bool)}},
        {MPI_DOUBLE, {MPIT_REAL, sizeof(double)}},
    };
    for (size_t i = 0; i < LENGTH(known); i++)
        if (known[i].datatype == datatype)
            return known[i].number;
    return (struct mpit_number){MPIT_NO_NUMBER, 1};
}

uint64_t mpit_bits(struct mpit_number number, const void *array, size_t index)
{
    if (number.size == sizeof(uint8_t))
        return ((const uint8_t *)array)[index];
    if (number.size == sizeof(uint64_t))
        return ((const uint64_t *)array)[index];
    if (number.kind == MPIT_SIGNED)
        return (uint64_t)((const int32_t *)array)[index];
    return ((const uint32_t *)array)[index];
}

double mpit_value(struct mpit_number number, const void *array, size_t index)
{
    if (number.kind == MPIT_REAL)
        return ((const double *)array)[index];
    const uint64_t bits = mpit_bits(number, array, index);
    return number.kind == MPIT_SIGNED ? (double)(int64_t)bits : (double)bits;
}
