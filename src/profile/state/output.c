#include "profile/state/output.h"

#include "profile/state/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char path[PATH_MAX];
static bool was_created;

const char *output_path(void)
{
    return path;
}

const char *output_label(void)
{
    if (job.settings.label && !job.is_spawned)
        return job.settings.label;
    return job.program ? basename(job.program) : "program";
}

static bool is_device(const char *name)
{
    struct stat status;
    return stat(name, &status) == 0 && S_ISCHR(status.st_mode);
}

/* A spawned job inherits its parent's settings, so app.jsonl becomes app.spawn-HOST-PID.jsonl. */
static bool open_named(struct results_file *file, const char *name, struct error *error)
{
    char own[PATH_MAX], host[HOST_NAME_MAX + 1] = "";
    if (job.is_spawned && !is_device(name)) {
        const char *dot = strrchr(name, '.');
        const char *ending = dot && !strcmp(dot, ".jsonl") ? dot : name + strlen(name);
        gethostname(host, sizeof host - 1);
        if (snprintf(own, sizeof own, "%.*s.spawn-%s-%ld%s", (int)(ending - name), name, host,
                     (long)getpid(), ending) >= (int)sizeof own)
            return FAIL(error, "the name %.60s... is too long", name);
        name = own;
    }
    was_created = access(name, F_OK) != 0;
    return results_file_open(file, name, error);
}

static bool create_default(struct results_file *file, struct error *error)
{
    char label[128];
    snprintf(label, sizeof label, "profile-%.100s", output_label());
    was_created = true;
    return results_file_create(file, "results", label, error);
}

static void choose_path(void)
{
    struct results_file file;
    struct error error, later;
    const char *name = job.settings.output;
    if (!(name ? open_named(&file, name, &error) : create_default(&file, &error))) {
        const bool has_other = name && create_default(&file, &later);
        warning_note(WARNING_OUTPUT, "%s; the profile %s%s", error.text,
                     has_other ? "goes to " : "is not saved", has_other ? file.path : "");
        if (!has_other)
            return;
    }
    if (*file.waiting)
        unlink(file.waiting);
    char *directory = *file.path == '/' ? NULL : getcwd(NULL, 0);
    if (!directory || snprintf(path, sizeof path, "%s/%s", directory, file.path) >= PATH_MAX)
        memcpy(path, file.path, sizeof path);
    free(directory);
    results_file_close(&file, &error);
}

void output_choose(void)
{
    if (job.rank == 0)
        choose_path();
    PMPI_Bcast(path, sizeof path, MPI_CHAR, 0, job.world);
}

void output_abandon(void)
{
    struct stat status;
    if (was_created && lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
        unlink(path);
}

static bool open_stream(struct profile_output *output, const char *name, struct error *error)
{
    if (!results_file_open(&output->file, name, error))
        return false;
    const int copy = fcntl(output->file.descriptor, F_DUPFD_CLOEXEC, 0);
    output->stream = copy < 0 ? NULL : fdopen(copy, "a");
    if (output->stream)
        return true;
    const int cause = errno;
    if (copy >= 0)
        close(copy);
    results_file_close(&output->file, error);
    return FAIL(error, "cannot write %s: %s", name, strerror(cause));
}

struct profile_output output_open(void)
{
    struct profile_output output = {.stream = NULL};
    struct error error;
    if (*path && !open_stream(&output, path, &error))
        warning_print(error.text);
    return output;
}

struct profile_output output_open_flush(void)
{
    static off_t size_before = -1;
    struct profile_output output = {.stream = NULL};
    struct error error;
    char name[PATH_MAX + 32];
    snprintf(name, sizeof name, "%s.rank-%d", path, job.rank);
    if (!*path || is_device(path))
        return output;
    if (!open_stream(&output, name, &error)) {
        warning_note(WARNING_FLUSH, "MPI_Pcontrol(2) saved nothing: %s", error.text);
        return output;
    }
    /* What an earlier job left there stays. */
    const off_t size = lseek(output.file.descriptor, 0, SEEK_END);
    if (size_before < 0 || size < size_before ||
        ftruncate(output.file.descriptor, size_before) != 0)
        size_before = size;
    return output;
}

bool output_close(struct profile_output *output)
{
    if (!output->stream)
        return false;
    struct error error;
    const bool had_failed = ferror(output->stream);
    const bool is_written = fclose(output->stream) == 0 && !had_failed;
    const int cause = errno;
    if (results_file_close(&output->file, &error) && is_written)
        return true;
    if (!is_written)
        error_set(&error, "cannot write %s: %s", output->file.path, strerror(cause));
    if (strcmp(output->file.path, path) == 0)
        warning_print(error.text);
    else
        warning_note(WARNING_FLUSH, "MPI_Pcontrol(2) saved nothing: %s", error.text);
    return false;
}
