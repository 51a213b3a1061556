/* One iteration of the kernel's own function, outside any timing, on data that can be checked. */
#include "run/job/watchdog.h"
#include "run/measure/series_state.h"

#include <inttypes.h>

static bool run_and_check(struct rig *rig, const struct payload *payload, bool first, bool last,
                          struct error *error)
{
    const struct kernel *kernel = rig->kernel;
    struct work *w = &rig->work;
    payload_prepare(payload, w->send, w->receive);
    watchdog_in_kernel(true);
    if (first && kernel->open)
        kernel->open(w);
    kernel->time(w, 1);
    if (last && kernel->close)
        kernel->close(w);
    watchdog_in_kernel(false);

    const int rank = rig->job->rank;
    const char *host = host_name_of(&rig->job->hosts, rank);
    struct mismatch wrong;
    if (w->wrong)
        return FAIL(error, "rank %d on %s: %s", rank, host, w->wrong);
    return payload_check(payload, w->receive, &wrong) ||
           FAIL(error, "wrong data at rank %d on %s, offset %" PRIu64 ": 0x%02x, expected 0x%02x",
                rank, host, wrong.offset, wrong.found, wrong.expected);
}

void validate(struct rig *rig, struct trial *trial)
{
    const unsigned traits = rig->kernel->traits;
    if (rig->job->options->no_validate || (traits & NO_PAYLOAD && !(traits & SELF_CHECKS)))
        return;
    announce(rig, trial);
    struct shape shape;
    struct payload payload = {.pattern = rig->kernel->pattern,
                              .shape = &shape,
                              .layout = buffers_arrange(rig, trial, true),
                              .type = rig->series->type,
                              .operation = rig->series->operation};
    /* A second start of a persistent request, or a second root, with other data. */
    const int passes = traits & PERSISTENT || rig->work.root_rotates ? 2 : 1;
    struct error error, later;
    bool fine = true;
    for (int pass = 0; pass < passes; pass++) {
        shape = rig->work.shape;
        payload.pass = 2 * trial->bytes + (uint64_t)pass;
        if (!run_and_check(rig, &payload, pass == 0, pass == passes - 1, fine ? &error : &later))
            fine = false;
    }
    buffers_refill(rig, &payload.layout);
    trial->validated = all_fine(rig->team->comm, fine, &error);
    if (!trial->validated)
        trial_drop(trial, CASE_FAILED, error.text);
}
