#include "plan/arrivals.h"

struct arrivals plan_arrivals(const struct pattern *pattern, struct shape shape, bool echoes,
                              const int *members, const int *host_of)
{
    shape.lanes = 1;
    const uint64_t blocks = plan_buffers(pattern, &shape, &(struct layout){1, 1, 1}).receive_blocks;
    const int host = host_of[members[shape.rank]];
    struct arrivals arrivals = {0};
    for (uint64_t block = 0; block < blocks; block++) {
        const struct origin origin = echoes ? (struct origin){CONTENT_DATA, shape.peer, shape.peer}
                                            : pattern->origin(&shape, block);
        if (origin.content != CONTENT_DATA ||
            (origin.first == shape.rank && origin.last == shape.rank))
            continue;
        int source = origin.first;
        while (source <= origin.last && host_of[members[source]] == host)
            source++;
        if (source <= origin.last)
            arrivals.remote++;
        else
            arrivals.local++;
    }
    return arrivals;
}
