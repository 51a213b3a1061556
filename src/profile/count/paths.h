/* Call sites. A site is a return address or, under --depth, the address of a call path that is kept
 * here. Both mean something only in this process, until they are located. */
#ifndef NETBENCH_PROFILE_COUNT_PATHS_H
#define NETBENCH_PROFILE_COUNT_PATHS_H

#include "base/base.h"

#include <limits.h>

/* The site of a call that will return to this address, as --depth and --look-past have it. */
const void *path_to(const void *return_address);

/* The same, for a wrapper with that frame. Its time is counted, since it is not the program's. */
struct tally;
const void *path_of_call(struct tally *tally, const void *return_address, const void *frame);

/* Warns, on rank 0, if --look-past has found nothing to look past. */
void paths_check_libraries(void);

/* A site as it is in every process. */
struct located_site {
    uint64_t key;      /* the tally's, with the call's offset in its object for the address */
    uint64_t identity; /* of the key and the objects */
    /* The path of that object, and then for each caller a newline, its offset in hexadecimal, a
     * space and its object. An object that is no longer loaded is "". */
    char objects[2 * PATH_MAX];
};

void site_locate(uint64_t key, struct located_site *site);
uint64_t site_identity(uint64_t located_key, const char *objects);

/* The path of the executable or library that holds that address, and the offset in it. */
const char *object_at(const void *address, uint64_t *offset, char room[PATH_MAX]);

#endif
