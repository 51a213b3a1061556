/* What can be told of an MPI call from its name. */
#ifndef NETBENCH_ANALYZE_PROFILE_MPI_CALLS_H
#define NETBENCH_ANALYZE_PROFILE_MPI_CALLS_H

#include "base/units.h"
#include "records/profile/record.h"

enum call_role {
    ROLE_OTHER,
    ROLE_SEND,
    ROLE_RECEIVE,
    ROLE_SENDRECV,
    ROLE_COLLECTIVE,
    ROLE_ACCESS,     /* one-sided */
    ROLE_COMPLETION, /* starts, tests or waits for requests */
    ROLE_PROBE,
    ROLE_EPOCH /* opens or completes one-sided accesses */
};

enum call_form { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT };

struct call_traits {
    enum call_role role;
    enum call_form form;
    enum category category;
    struct short_text base; /* as kernels are named: "reduce-scatter" for MPI_Ireduce_scatter_c */
};

struct call_traits call_traits(const char *name);

#endif
