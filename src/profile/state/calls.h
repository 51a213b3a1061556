/* The profiled calls as numbers, from the list in calls.def. */
#ifndef NETBENCH_PROFILE_STATE_CALLS_H
#define NETBENCH_PROFILE_STATE_CALLS_H

#include "comm/library.h"
#include "records/profile/record.h"

enum call_id {
#define ENTRY(name, suffix, ...) ID_##name##suffix,
#include "profile/state/calls.def"
    CALL_COUNT,
    /* Not counted, but a rank may be in them when its job is ended. */
    ID_MPI_Finalize = CALL_COUNT,
    ID_MPI_Abort,
    CALL_NAMES
};

extern const char *const call_names[CALL_NAMES];

/* Of enum category. In the header, so that each wrapper's is a constant. */
static const uint8_t call_categories[CALL_COUNT] = {
#define ENTRY(name, suffix, category, ...) CATEGORY_##category,
#include "profile/state/calls.def"
};

#endif
