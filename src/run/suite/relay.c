#include "run/suite/relay.h"

#include "run/job/progress.h"
#include "run/job/watchdog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TAG_PROGRESS = 1, TAG_PAGE, TAG_DRAFT /* and one more for each kind of change */ };

void relay_progress(struct relay *relay, double now, const char *activity)
{
    if (SIMULATED || now - relay->last_word < fmin(0.25, relay->job->options->timeout / 4))
        return;
    relay->last_word = now;
    MPI_Send(activity, (int)strlen(activity), MPI_CHAR, 0, TAG_PROGRESS, relay->job->comm);
}

void relay_draft(const struct job *job, enum draft_change change, const char *text)
{
    /* A simulated rank is not killed alone. */
    if (!SIMULATED)
        MPI_Ssend(text, (int)strlen(text), MPI_CHAR, 0, TAG_DRAFT + (int)change, job->comm);
}

/* In pieces, since the raw samples of a series can pass what an int counts. */
static int piece_at(size_t offset, size_t length)
{
    return (int)min_u64(length - offset, GIB);
}

void relay_send(const struct job *job, struct pages *pages)
{
    MPI_Send(pages->lengths, sizeof pages->lengths, MPI_BYTE, 0, TAG_PAGE, job->comm);
    for (int to = 0; to < DESTINATIONS; to++)
        for (size_t at = 0; at < pages->lengths[to]; at += GIB)
            MPI_Send(pages->texts[to] + at, piece_at(at, pages->lengths[to]), MPI_CHAR, 0, TAG_PAGE,
                     job->comm);
    pages_free(pages);
}

static MPI_Status await_message(const struct job *job, int leader)
{
    MPI_Status status;
    int arrived = SIMULATED;
    if (SIMULATED)
        MPI_Probe(leader, TAG_PAGE, job->comm, &status);
    while (!arrived && (MPI_Iprobe(leader, MPI_ANY_TAG, job->comm, &arrived, &status), !arrived))
        nap();
    return status;
}

void relay_receive(const struct job *job, int leader, struct pages *pages)
{
    char activity[128] = "a kernel";
    for (;;) {
        /* The team's own watchdogs come first; this one is for when all its hosts are gone. Word
         * comes only between visits, and a visit is many samples, hence the factor. */
        watchdog_watch(10 * job->options->timeout, EXIT_NO, "%s, led by rank %d on %s", activity,
                       leader, host_name_of(&job->hosts, leader));
        MPI_Status status = await_message(job, leader);
        if (status.MPI_TAG == TAG_PAGE)
            break;
        int length = 0;
        MPI_Get_count(&status, MPI_CHAR, &length);
        char *text = allocate((size_t)length + 1, 1);
        MPI_Recv(text, length, MPI_CHAR, leader, status.MPI_TAG, job->comm, MPI_STATUS_IGNORE);
        if (status.MPI_TAG == TAG_PROGRESS)
            snprintf(activity, sizeof activity, "%s", text);
        else
            results_file_draft(job->results, (enum draft_change)(status.MPI_TAG - TAG_DRAFT), text);
        free(text);
        progress_show(MPI_Wtime() - job->started, activity);
    }
    MPI_Recv(pages->lengths, sizeof pages->lengths, MPI_BYTE, leader, TAG_PAGE, job->comm,
             MPI_STATUS_IGNORE);
    for (int to = 0; to < DESTINATIONS; to++) {
        pages->texts[to] = allocate(pages->lengths[to] + 1, 1);
        for (size_t at = 0; at < pages->lengths[to]; at += GIB)
            MPI_Recv(pages->texts[to] + at, piece_at(at, pages->lengths[to]), MPI_CHAR, leader,
                     TAG_PAGE, job->comm, MPI_STATUS_IGNORE);
    }
}
