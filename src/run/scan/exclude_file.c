#include "run/scan/exclude_file.h"

#include "records/scan/write.h"
#include "system/output_guard.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *path, struct error *error)
{
    return FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

/* A list is one line with no space, unlike a launcher's host file or nearly any other. */
static bool holds_other_text(FILE *file)
{
    char start[4096];
    const size_t length = fread(start, 1, sizeof start, file);
    return memchr(start, ' ', length) || memchr(start, 0, length) ||
           (length && memchr(start, '\n', length - 1));
}

bool exclude_file_clear(const char *path, const char *results_path, struct error *error)
{
    struct stat list, results;
    if (!output_may_replace(path, error))
        return false;
    /* Such as /dev/stdout, which is not ours to remove. */
    if (lstat(path, &list) == 0 && !S_ISREG(list.st_mode) && !S_ISDIR(list.st_mode))
        return true;
    FILE *file = fopen(path, "a+e");
    if (!file)
        return cannot_write(path, error);
    const bool is_results = results_path && fstat(fileno(file), &list) == 0 &&
                            stat(results_path, &results) == 0 && list.st_dev == results.st_dev &&
                            list.st_ino == results.st_ino;
    const bool is_other = holds_other_text(file);
    fclose(file);
    if (is_other)
        return FAIL(error, "%s exists and is not a list of hosts: name another file to write",
                    path);
    if (unlink(path) != 0)
        return cannot_write(path, error);
    return !is_results || FAIL(error, "--exclude-file and -o both name %s", path);
}

bool exclude_file_write(const char *path, const struct scan_results *results, struct error *error)
{
    if (!output_may_replace(path, error))
        return false;
    FILE *file = fopen(path, "we");
    if (!file)
        return cannot_write(path, error);
    const bool written = write_suspect_hosts(file, results) && !ferror(file);
    if (fclose(file) == 0 && written)
        return true;
    cannot_write(path, error);
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
        unlink(path);
    return false;
}
