#include "profile/state/loading.h"

#include "profile/state/job.h"
#include "system/launch.h"
#include "system/program.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *path_holding(const void *address)
{
    Dl_info place;
    return dladdr(address, &place) && place.dli_fname ? place.dli_fname : "";
}

const char *loading_own_path(void)
{
    return path_holding(&job);
}

void *loading_symbol(const char *path, const char *name)
{
    void *object = dlopen(*path ? path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    void *address = object ? dlsym(object, name) : NULL;
    if (object)
        dlclose(object);
    dlerror(); /* or the program would be given this search's failure */
    return address;
}

/* False if the profiler is not preloaded. */
static bool leave_preload(void)
{
    const char *list = getenv("LD_PRELOAD"), *own = basename(loading_own_path());
    char *copy = strdup(list ? list : ""), *kept = copy ? calloc(strlen(copy) + 2, 1) : NULL;
    bool found = false;
    char *end = kept;
    for (char *rest = copy, *item = NULL; kept && (item = strsep(&rest, ": "));)
        if (!strcmp(basename(item), own))
            found = true;
        else if (*item)
            end = stpcpy(stpcpy(end, end == kept ? "" : ":"), item);
    found = found && setenv("LD_PRELOAD", kept, 1) == 0;
    free(copy);
    free(kept);
    return found;
}

static void refuse_library(const void *ours, const void *theirs, char **argv)
{
    char program[PATH_MAX];
    const bool restarts = argv && program_path(program) && leave_preload();
    if (launched_rank() == 0 || !restarts)
        fprintf(stderr,
                "netbench: %sthe profiler was built for another MPI library, %s, and %s uses %s%s: "
                "build netbench with the program's compiler wrapper (make MPICC=...)\n",
                restarts ? "warning: " : "", path_holding(ours), program_invocation_short_name,
                path_holding(theirs), restarts ? ", so it runs unprofiled" : "");
    if (restarts)
        execv(program, argv);
    _exit(EXIT_BAD_INPUT);
}

void loading_check_library(char **argv)
{
    /* No program or tool defines this or takes its address. */
    static const char probe[] = "PMPI_Get_library_version";
    const void *ours = loading_symbol(loading_own_path(), probe);
    for (const struct link_map *object = _r_debug.r_map; ours && object; object = object->l_next) {
        const void *theirs = *object->l_name ? loading_symbol(object->l_name, probe) : NULL;
        if (theirs && theirs != ours)
            refuse_library(ours, theirs, argv);
    }
}

/* A script inherits the profiler too, and leaves MPI to its children. */
static bool is_childless_target(void)
{
    const char *target = getenv(PROFILE_TARGET_VARIABLE);
    struct rusage children;
    return target && strtol(target, NULL, 10) == getpid() &&
           getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_minflt == 0;
}

void loading_explain_silence(bool saw_calls)
{
    int initialized = 0;
    PMPI_Initialized(&initialized);
    const char *cause =
        initialized ? "started MPI where the profiler cannot see it: through PMPI_Init, through "
                      "static Fortran bindings, or linked with MPI ahead of -lnetbench-profile"
        : saw_calls ? "never called MPI_Init, and MPI sessions are not profiled"
        : is_childless_target()
            ? "made no MPI call that the profiler can see, as when MPI is linked statically"
            : NULL;
    if (!cause || launched_rank() != 0)
        return;
    struct error message;
    error_set(&message, "there is no profile, since %s %s", program_invocation_short_name, cause);
    warning_print(message.text);
}
