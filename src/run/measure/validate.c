/* One iteration of the kernel's own function, outside any timing, on data that can be checked. */
#include "run/job/watchdog.h"
#include "run/measure/series_state.h"

#include <inttypes.h>

static bool run_and_check(struct series_state *state, const struct payload *payload, bool first,
                          bool last, struct error *error)
{
    const struct kernel *kernel = state->kernel;
    struct work *w = &state->work;
    payload_prepare(payload, w->send, w->receive);
    watchdog_in_kernel(true);
    if (first && kernel->open)
        kernel->open(w);
    kernel->time(w, 1);
    if (last && kernel->close)
        kernel->close(w);
    watchdog_in_kernel(false);

    const int rank = state->job->rank;
    const char *host = host_name_of(&state->job->hosts, rank);
    struct mismatch wrong;
    if (w->wrong)
        return FAIL(error, "rank %d on %s: %s", rank, host, w->wrong);
    return payload_check(payload, w->receive, &wrong) ||
           FAIL(error, "wrong data at rank %d on %s, offset %" PRIu64 ": 0x%02x, expected 0x%02x",
                rank, host, wrong.offset, wrong.found, wrong.expected);
}

void validate(struct series_state *state, struct case_state *current)
{
    const unsigned traits = state->kernel->traits;
    if (state->job->options->no_validate || (traits & NO_PAYLOAD && !(traits & SELF_CHECKS)))
        return;
    announce(state, current);
    struct shape shape;
    struct payload payload = {.pattern = state->kernel->pattern,
                              .shape = &shape,
                              .layout = buffers_arrange(state, current, true),
                              .type = state->series->type,
                              .operation = state->series->operation};
    /* A second start of a persistent request, or a second root, with other data. */
    const int passes = traits & PERSISTENT || state->work.root_rotates ? 2 : 1;
    struct error error, later;
    bool fine = true;
    for (int pass = 0; pass < passes; pass++) {
        shape = state->work.shape;
        payload.pass = 2 * current->bytes + (uint64_t)pass;
        if (!run_and_check(state, &payload, pass == 0, pass == passes - 1, fine ? &error : &later))
            fine = false;
    }
    buffers_refill(state, &payload.layout);
    current->validated = all_fine(state->team->comm, fine, &error);
    if (!current->validated)
        drop_case(current, CASE_FAILED, error.text);
}
