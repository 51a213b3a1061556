/* One iteration of the kernel's own function, outside any timing, on data that can be checked. */
#include "run/job/watchdog.h"
#include "run/measure/series_state.h"

#include <inttypes.h>

static bool run_and_check(struct series_state *state, const struct payload *payload, bool first,
                          bool last, struct error *error)
{
    const struct kernel *kernel = state->kernel;
    struct work *w = &state->work;
    const struct buffer_plan plan =
        plan_buffers(payload->pattern, payload->shape, &payload->layout);
    payload_prepare(payload, arena_view(state, w->send), arena_view(state, w->receive));
    arena_store(state, w->send, plan.send_bytes);
    arena_store(state, w->receive, plan.receive_bytes + GUARD_BYTES);
    watchdog_in_kernel(true);
    if (first && kernel->open)
        kernel->open(w);
    kernel->time(w, 1);
    watchdog_add_cause(w->wrong);
    if (last && kernel->close)
        kernel->close(w);
    watchdog_in_kernel(false);
    arena_load(state, w->receive, plan.receive_bytes + GUARD_BYTES);

    const int rank = state->job->rank;
    const char *host = host_name_of(&state->job->hosts, rank);
    struct mismatch wrong;
    return payload_check(payload, arena_view(state, w->receive), &wrong) ||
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
    /* One rank's error leaves others without their data, so it is the reason to give. */
    if (traits & SELF_CHECKS || uses_gpu(state->series))
        fail_if_wrong(state, current);
    if (!all_fine(state->team->comm, fine, &error))
        drop_case(current, CASE_FAILED, error.text);
    current->validated = current->status == CASE_OK;
}
