#include "system/memory.h"

#include "system/sysfile.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

static uint64_t field_count(const char *key, const char *directory, const char *file,
                            uint64_t otherwise)
{
    char value[64], *end = value;
    const bool found = sysfile_field(value, sizeof value, key, "%s/%s", directory, file);
    const uint64_t count = found ? strtoull(value, &end, 10) : 0;
    return end == value ? otherwise : count;
}

static uint64_t room(uint64_t limit, uint64_t used)
{
    return limit == UINT64_MAX ? limit : limit - min_u64(limit, used);
}

struct hierarchy {
    const char *mount, *limit, *usage, *reclaimable;
};

static uint64_t cgroup_room(const char *root, const struct hierarchy *files, char *group)
{
    uint64_t least = UINT64_MAX;
    for (;; *strrchr(group, '/') = 0) {
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "%s/sys/fs/cgroup%s%s", root, files->mount, group);
        const uint64_t used = room(field_count("", directory, files->usage, 0),
                                   field_count(files->reclaimable, directory, "memory.stat", 0));
        least = min_u64(least, room(field_count("", directory, files->limit, UINT64_MAX), used));
        /* Past this one, which only version 2 has, a process is not killed but all but stopped. */
        least = min_u64(least, room(field_count("", directory, "memory.high", UINT64_MAX), used));
        if (!*group)
            return least;
    }
}

uint64_t memory_free_bytes(const char *root)
{
    static const struct hierarchy unified = {"", "memory.max", "memory.current", "inactive_file"};
    static const struct hierarchy legacy = {"/memory", "memory.limit_in_bytes",
                                            "memory.usage_in_bytes", "total_inactive_file"};
    uint64_t least =
        saturating_multiply(field_count("MemAvailable", root, "proc/meminfo", UINT64_MAX), KIB);
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups)
        return least;
    /* Lines read NUMBER:CONTROLLERS:PATH, with no controllers in version 2. */
    while (fgets(line, sizeof line, groups)) {
        char *path = line;
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (!path || *path != '/' || (*controllers && !strstr(controllers, "memory")))
            continue;
        path[strcspn(path, "\n")] = 0;
        least = min_u64(least, cgroup_room(root, *controllers ? &legacy : &unified, path));
    }
    fclose(groups);
    return least;
}

static uint64_t room_under(const char *root, const char *limit, const char *usage)
{
    return room(field_count(limit, root, "proc/self/limits", UINT64_MAX),
                field_count(usage, root, "proc/self/status", 0) * KIB);
}

uint64_t memory_address_room(const char *root)
{
    return min_u64(room_under(root, "Max address space", "VmSize"),
                   room_under(root, "Max data size", "VmData"));
}

uint64_t memory_shared_room(const char *root)
{
    char path[PATH_MAX];
    struct statvfs volume;
    snprintf(path, sizeof path, "%s/dev/shm", root);
    if (statvfs(path, &volume) != 0 || volume.f_blocks == 0)
        return UINT64_MAX;
    return saturating_multiply(volume.f_bavail, volume.f_frsize);
}
