/* Poses as another host. Once MPI has started, a file under /proc or /sys is read from under the
 * directory "host" instead, if it is there. */
#include <mpi.h>

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

static bool started;

int MPI_Init(int *argc, char ***argv)
{
    const int code = PMPI_Init(argc, argv);
    started = true;
    return code;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
FILE *fopen(const char *path, const char *mode)
{
    FILE *(*real)(const char *, const char *) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "fopen");
    char posed[PATH_MAX];
    snprintf(posed, sizeof posed, "host%s", path);
    FILE *file = started && *path == '/' && *mode == 'r' ? real(posed, mode) : NULL;
    return file ? file : real(path, mode);
}
