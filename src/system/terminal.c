#include "system/terminal.h"

#include "system/sysfile.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A rank, a wrapper script, the launcher's proxy and the launcher. */
enum { GENERATIONS = 4 };

struct process {
    long parent;
    bool in_foreground;
};

static struct process process_read(long id)
{
    /* After the name come the state, parent, group, session, terminal and foreground group. */
    char line[1024];
    char *next = sysfile_line(line, sizeof line, "/proc/%ld/stat", id) ? strrchr(line, ')') : NULL;
    if (!next || strlen(next) < strlen(") S "))
        return (struct process){0};
    next += strlen(") S ");
    long fields[5];
    for (size_t i = 0; i < LENGTH(fields); i++)
        fields[i] = strtol(next, &next, 10);
    return (struct process){fields[0], fields[1] == fields[4]};
}

int terminal_open(void)
{
    long id = getpid();
    for (int generation = 0; generation < GENERATIONS && id > 1; generation++) {
        const struct process process = process_read(id);
        char path[64];
        struct stat status;
        snprintf(path, sizeof path, "/proc/%ld/fd/2", id);
        if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
            break;
        if (S_ISCHR(status.st_mode) && process.in_foreground) {
            const int descriptor = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
            if (descriptor < 0 || isatty(descriptor))
                return descriptor;
            close(descriptor);
            break;
        }
        id = process.parent;
    }
    return -1;
}
