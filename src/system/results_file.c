#include "system/results_file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char waiting_mark[] = ".waiting-";
enum { APPEND_FLAGS = O_RDWR | O_APPEND | O_CLOEXEC | O_NOCTTY };

static bool cannot_write(const char *path, struct error *error)
{
    return FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

static bool write_all(int descriptor, const char *text, size_t length)
{
    while (length > 0) {
        const ssize_t written = write(descriptor, text, length);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            text += written;
            length -= (size_t)written;
        }
    }
    return true;
}

/* False only if another job has the lock: a file system without locks must not stop a run. */
static bool try_lock(int descriptor)
{
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* A killed job may have left half a line, which must not swallow the next record. */
static bool end_last_line(int descriptor)
{
    const off_t size = lseek(descriptor, 0, SEEK_END);
    char last = '\n';
    if (size > 0 && pread(descriptor, &last, 1, size - 1) != 1)
        return false;
    return last == '\n' || write_all(descriptor, "\n", 1);
}

/* Empty, or starting with a run record, however an editor or jq has spaced it. */
static bool holds_results(int descriptor)
{
    char start[65536];
    const ssize_t length = pread(descriptor, start, sizeof start - 1, 0);
    if (length < 0)
        return false;
    start[length] = 0;
    const char *from = start + (strncmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    from += strspn(from, " \t\r\n");
    if (from == start + length)
        return true;
    char *to = start;
    for (; *from && *from != '\n'; from++)
        if (!isspace((unsigned char)*from))
            *to++ = *from;
    *to = 0;
    return *start == '{' && strstr(start, "\"type\":\"run\"") && strstr(start, "\"format\":");
}

static bool open_waiting_file(struct results_file *file, mode_t mode, struct error *error)
{
    close(file->descriptor);
    if (snprintf(file->waiting, sizeof file->waiting, "%s%sXXXXXX", file->path, waiting_mark) >=
        (int)sizeof file->waiting)
        return FAIL(error, "the name %.60s... is too long", file->path);
    file->descriptor = mkostemp(file->waiting, O_APPEND | O_CLOEXEC);
    if (file->descriptor < 0)
        return cannot_write(file->waiting, error);
    fchmod(file->descriptor, mode & 0666);
    flock(file->descriptor, LOCK_EX);
    return true;
}

bool results_file_open(struct results_file *file, const char *path, struct error *error)
{
    *file = (struct results_file){.descriptor = open(path, APPEND_FLAGS | O_CREAT, 0666)};
    snprintf(file->path, sizeof file->path, "%s", path);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return cannot_write(path, error);
    if (S_ISCHR(status.st_mode))
        return true;
    if (!S_ISREG(status.st_mode) || !holds_results(file->descriptor)) {
        close(file->descriptor);
        return FAIL(error, "%s exists and is not a netbench results file: choose another name",
                    path);
    }
    if (!try_lock(file->descriptor))
        return open_waiting_file(file, status.st_mode, error);
    return end_last_line(file->descriptor) || cannot_write(path, error);
}

bool results_file_create(struct results_file *file, const char *directory, const char *label,
                         struct error *error)
{
    *file = (struct results_file){.descriptor = -1};
    if (mkdir(directory, 0777) != 0 && errno != EEXIST)
        return FAIL(error, "cannot create %s/: %s; name a file with -o", directory,
                    strerror(errno));
    char stem[64];
    struct tm parts;
    const time_t now = time(NULL);
    size_t length = strftime(stem, sizeof stem, "%Y%m%d-%H%M%S-", localtime_r(&now, &parts));
    for (const char *c = label; *c && length + 1 < sizeof stem; c++)
        if (((unsigned char)*c < 0x80 && isalnum((unsigned char)*c)) || strchr("._", *c))
            stem[length++] = *c;
        else if (stem[length - 1] != '-')
            stem[length++] = '-';
    stem[length - (stem[length - 1] == '-')] = 0;

    for (unsigned attempt = 1; file->descriptor < 0; attempt++) {
        char number[16] = "";
        if (attempt > 1)
            snprintf(number, sizeof number, "-%u", attempt);
        snprintf(file->path, sizeof file->path, "%s/%s%s.jsonl", directory, stem, number);
        file->descriptor = open(file->path, APPEND_FLAGS | O_CREAT | O_EXCL, 0666);
        if (file->descriptor < 0 && errno != EEXIST)
            return cannot_write(file->path, error);
    }
    try_lock(file->descriptor);
    return true;
}

bool results_file_append(const struct results_file *file, const char *text, size_t length,
                         struct error *error)
{
    return write_all(file->descriptor, text, length) ||
           cannot_write(*file->waiting ? file->waiting : file->path, error);
}

/* Moves one waiting file to the end of `target`, unless its job is still running. */
static void absorb(int target, int directory, const char *name)
{
    const int source = openat(directory, name, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (source < 0)
        return;
    /* An empty one belongs to a job that is about to lock it. */
    if (try_lock(source) && lseek(source, 0, SEEK_END) > 0 && holds_results(source) &&
        end_last_line(target)) {
        const off_t size_before = lseek(target, 0, SEEK_END);
        char block[65536];
        ssize_t length = 0;
        lseek(source, 0, SEEK_SET);
        do
            length = read(source, block, sizeof block);
        while (length > 0 && write_all(target, block, (size_t)length));
        if (length == 0 && fsync(target) == 0)
            unlinkat(directory, name, 0);
        else /* the waiting file stays, so the part that was copied must go */
            while (ftruncate(target, size_before) != 0 && errno == EINTR)
                continue;
    }
    close(source);
}

static void absorb_waiting_files(int target, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *base = slash ? slash + 1 : path;
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%.*s.", (int)(base - path), path);
    DIR *directory = opendir(parent);
    if (!directory)
        return;
    const size_t length = strlen(base), mark_length = strlen(waiting_mark);
    for (const struct dirent *entry = NULL; (entry = readdir(directory));)
        if (!strncmp(entry->d_name, base, length) &&
            !strncmp(entry->d_name + length, waiting_mark, mark_length) &&
            strlen(entry->d_name) == length + mark_length + strlen("XXXXXX"))
            absorb(target, dirfd(directory), entry->d_name);
    closedir(directory);
}

/* The job that has the lock may be past its own last look for waiting files, so give it a moment
 * to go. If it stays, it has that look still ahead. */
static void hand_over_waiting_file(const struct results_file *file)
{
    const int target = open(file->path, APPEND_FLAGS);
    if (target < 0)
        return;
    for (int attempt = 0; attempt < 20; attempt++) {
        if (try_lock(target)) {
            absorb_waiting_files(target, file->path);
            break;
        }
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    }
    close(target);
}

bool results_file_close(struct results_file *file, struct error *error)
{
    struct stat status;
    if (!*file->waiting && fstat(file->descriptor, &status) == 0 && S_ISREG(status.st_mode))
        absorb_waiting_files(file->descriptor, file->path);
    const bool closed = close(file->descriptor) == 0 || cannot_write(file->path, error);
    file->descriptor = -1;
    if (*file->waiting)
        hand_over_waiting_file(file);
    return closed;
}
