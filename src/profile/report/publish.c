#include "profile/report/publish.h"

#include "profile/count/trace_file.h"
#include "profile/report/description.h"
#include "profile/report/records.h"
#include "profile/state/job.h"
#include "profile/state/output.h"
#include "records/profile/write.h"
#include "records/write_jsonl.h"

#include <pthread.h>
#include <stdlib.h>

/* The matrix passes through this on its way to the file, leaving the heaviest cells for the report.
 */
struct traffic_sink {
    FILE *file;
    struct traffic_record *heaviest;
    size_t count, capacity;
};

static void take_cell(struct traffic_record cell, void *context)
{
    struct traffic_sink *sink = context;
    if (sink->file)
        write_traffic_jsonl(sink->file, &cell);
    size_t place = sink->count;
    if (sink->count < sink->capacity)
        sink->count++;
    for (; place > 0 && sink->heaviest[place - 1].bytes < cell.bytes; place--)
        if (place < sink->capacity)
            sink->heaviest[place] = sink->heaviest[place - 1];
    if (place < sink->capacity)
        sink->heaviest[place] = cell;
}

/* In one write, so that the other ranks' output does not land inside it. */
static void print_report(const struct run_record *run, const struct profile *profile, bool saved)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = job.settings.report == REPORT_NOWHERE ? NULL : open_memstream(&text, &size);
    if (!out)
        return;
    fputc('\n', out);
    write_profile_report(out, (struct profile_style){job.settings.top, job.settings.cutoff}, run,
                         profile);
    if (saved) {
        fputs("\nSaved in ", out);
        write_printable(out, output_path());
        fputc('\n', out);
    }
    if (saved && *trace_file_directory()) {
        fputs("Traced in ", out);
        write_printable(out, trace_file_directory());
        fputs(", which 'netbench timeline' reads\n", out);
    }
    FILE *stream = job.settings.report == REPORT_TO_STDOUT ? stdout : stderr;
    if (fclose(out) == 0) {
        fwrite(text, 1, size, stream);
        fflush(stream);
    }
    free(text);
}

static void publish_from_first_rank(const struct merged *merged, enum occasion occasion,
                                    MPI_Comm comm)
{
    struct records records = records_make(merged, occasion != PUBLISH_FLUSH);
    struct profile *profile = &records.profile;
    profile->summary.complete = occasion == PUBLISH_FINAL;
    struct run_record run = description_of_run();
    const char *warnings[WARNING_KINDS];
    run.ranks = (uint64_t)merged->ranks;
    run.hosts = records.hosts;
    run.host_count = records.host_count;
    run.warnings = warnings;
    run.warning_count = warnings_list(warnings);

    struct profile_output output = {.stream = NULL};
    if (occasion != PUBLISH_INTERIM)
        output = occasion == PUBLISH_FINAL ? output_open() : output_open_flush();
    if (output.stream) {
        write_run_jsonl(output.stream, &run);
        write_profile_jsonl(output.stream, profile);
    }
    struct traffic_sink sink = {output.stream, calloc(job.settings.top, sizeof *sink.heaviest), 0,
                                0};
    sink.capacity = sink.heaviest ? job.settings.top : 0;
    merge_traffic(comm, take_cell, &sink);
    if (output.stream)
        write_end_jsonl(output.stream, profile->summary.seconds);
    const bool saved = output_close(&output);

    profile->traffic = sink.heaviest;
    profile->traffic_count = sink.count;
    if (occasion != PUBLISH_FLUSH)
        print_report(&run, profile, saved);
    free(sink.heaviest);
    records_free(&records);
}

void publish(enum occasion occasion)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const locale_t previous = plain_locale_enter();
    MPI_Comm comm = occasion == PUBLISH_FLUSH ? job.self : job.world;
    struct merged *merged = merge_ranks(comm);
    if (occasion != PUBLISH_FLUSH)
        warnings_exchange();
    if (merged->is_first_rank)
        publish_from_first_rank(merged, occasion, comm);
    else
        merge_traffic(comm, NULL, NULL);
    /* A rank that went on might end the job, with the profile half written. */
    PMPI_Barrier(comm);
    merge_release(merged);
    plain_locale_leave(previous);
    pthread_mutex_unlock(&lock);
}
