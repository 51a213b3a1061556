/* The functions that stand in for MPI's own, made from the list in calls.def. */
#include "profile/count/identity.h"
#include "profile/count/spawn.h"
#include "profile/wrap/collectives.h"
#include "profile/wrap/meetings.h"
#include "profile/wrap/operations.h"
#include "profile/wrap/requests.h"
#include "profile/wrap/trace_call.h"

/* The size of a message that arrived is in its status, which the program may not want. */
#define KEEP(status)                                                                               \
    MPI_Status kept;                                                                               \
    (status) = (status) == MPI_STATUS_IGNORE ? &kept : (status)

/* These three may set call->finish. Other wrappers never look at it, since a call through it would
 * keep all of `call` in memory. */
#define CLAIM(count, requests, statuses, ignored)                                                  \
    struct claims claims;                                                                          \
    may_finish = true;                                                                             \
    requests_claim(call, &claims, count, requests, statuses, ignored)

#define MAKING(made)                                                                               \
    struct comm_change change;                                                                     \
    may_finish = true;                                                                             \
    identity_before_making(call, &change, made)

#define FREEING(comm)                                                                              \
    struct comm_change change;                                                                     \
    may_finish = true;                                                                             \
    identity_before_freeing(call, &change, comm)

#define TRACED(statement)                                                                          \
    if (is_tracing())                                                                              \
    statement

/* Libraries disagree on whether MPI_Pready_list's array is const, so build.mk asks the compiler. */
#ifdef CONST_PARTITION_LIST
#define PARTITION const int
#else
#define PARTITION int
#endif

/* Likewise, on the requests of MPI_Request_get_status_all. */
#ifdef CONST_ASKED_REQUESTS
#define ASKED_REQUEST const MPI_Request
#else
#define ASKED_REQUEST MPI_Request
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name):
 * the arguments are statements and lists, and each library names its parameters differently */
#define ENTRY(name, suffix, category, parameters, arguments, before, after)                        \
    EXPORTED int name##suffix parameters                                                           \
    {                                                                                              \
        struct call storage, *const call = &storage;                                               \
        if (!call_begin(call, ID_##name##suffix, __builtin_return_address(0),                      \
                        __builtin_frame_address(0)))                                               \
            return P##name##suffix arguments;                                                      \
        bool may_finish = false;                                                                   \
        before;                                                                                    \
        call_start(call);                                                                          \
        const int code = P##name##suffix arguments;                                                \
        call->stop = clock_ticks();                                                                \
        if (code == MPI_SUCCESS) {                                                                 \
            after;                                                                                 \
        }                                                                                          \
        if (may_finish && call->finish)                                                            \
            call->finish(call);                                                                    \
        if (__builtin_expect(is_tracing(), 0))                                                     \
            trace_call(call, code != MPI_SUCCESS);                                                 \
        call_end(call, code);                                                                      \
        return code;                                                                               \
    }
#include "profile/state/calls.def"
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
