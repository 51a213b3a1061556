#include "system/launch.h"

#include "core/base.h"

#include <stdlib.h>

int variable_number(const char *name)
{
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : -1;
}

int launched_rank(void)
{
    static const char *const names[] = {
        "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PMI_ID", "PALS_RANKID", "SLURM_PROCID"};
    int rank = -1;
    for (size_t i = 0; rank < 0 && i < LENGTH(names); i++)
        rank = variable_number(names[i]);
    return rank < 0 ? 0 : rank;
}
