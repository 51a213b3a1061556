/* A disk that has room for 10,000 bytes of each trace log. Like a real one, it takes the part of a
 * write that fits. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ROOM = 10000 };

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t pwrite(int descriptor, const void *bytes, size_t length, off_t offset)
{
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".trace/")) {
        if (offset >= ROOM) {
            errno = ENOSPC;
            return -1;
        }
        length = length < (size_t)(ROOM - offset) ? length : (size_t)(ROOM - offset);
    }
    return syscall(SYS_pwrite64, descriptor, bytes, length, offset);
}
