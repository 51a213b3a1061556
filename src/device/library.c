#include "device/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* A copy that the MPI library has already brought comes first, or the two would not share memory.
 */
static void *open_any(const struct library *library, struct error *error)
{
    void *handle = NULL;
    for (const char *const *file = library->files; *file && !handle; file++)
        handle = dlopen(*file, RTLD_NOW | RTLD_NOLOAD);
    for (const char *const *file = library->files; *file && !handle; file++) {
        handle = dlopen(*file, RTLD_NOW);
        if (!handle && file == library->files)
            error_set(error, "cannot load %s (%s): %s", library->title, dlerror(), library->remedy);
    }
    return handle;
}

bool library_open(const struct library *library, void *calls, struct error *error)
{
    void *const handle = open_any(library, error);
    size_t count = 0;
    for (const char *next = library->names; *next; next++)
        count += *next == ' ';
    const char *next = library->names;
    for (size_t i = 0; handle && i < count; i++, next = strchr(next, ' ') + 1) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(next, " "), next);
        void *const call = dlsym(handle, name);
        if (!call && i + library->optional < count)
            return FAIL(error, "%s has no %s: use a newer one", library->title, name);
        memcpy((char *)calls + i * sizeof call, &call, sizeof call);
    }
    return handle != NULL;
}
