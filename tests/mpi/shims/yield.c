/* MPICH spins while it waits, so with more ranks than cores every message costs a time slice.
 * This gives the core away whenever a poll of UCX finds nothing. It changes no result. */
#include <dlfcn.h>
#include <sched.h>
#include <stddef.h>

unsigned ucp_worker_progress(void *worker);

unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*progress)(void *);
    if (!progress) {
        /* Not RTLD_NEXT, which misses a UCX that the MPI library loaded as a plug-in. */
        void *library = dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD);
        *(void **)&progress = dlsym(library, "ucp_worker_progress");
    }
    const unsigned events = progress(worker);
    if (events == 0)
        sched_yield();
    return events;
}
