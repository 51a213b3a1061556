/* The reader of trace logs, and the merge and the waiting of whatever it accepts. The input is
 * logs, one after the other. Their checksums are mended first, or little would get past them. */
#include "analyze/trace/timeline.h"
#include "analyze/trace/waiting.h"

#include <string.h>

static void mend(uint8_t *log, size_t size)
{
    for (size_t at = TRACE_SIGNATURE_BYTES; at + TRACE_HEADER_BYTES <= size;) {
        struct trace_header header;
        trace_decode_header(log + at, &header);
        if (header.length > size - at - TRACE_HEADER_BYTES)
            return;
        header.checksum = trace_checksum(log + at + TRACE_HEADER_BYTES, header.length);
        trace_encode_header(log + at, &header);
        at += TRACE_HEADER_BYTES + header.length;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    struct results results = {0};
    struct trace_run run = {&results};
    struct trace_totals totals;
    struct error error;
    bool fine = size > 0;
    for (uint8_t *log = arena_copy(&results.arena, data, size), *end = log + size;
         fine && log < end;) {
        uint8_t *next =
            memmem(log + 1, (size_t)(end - log - 1), TRACE_SIGNATURE, strlen(TRACE_SIGNATURE));
        next = next ? next : end;
        mend(log, (size_t)(next - log));
        fine = trace_run_add_bytes(&run, log, (size_t)(next - log), "input", &error);
        log = next;
    }
    struct stored_profile found = {0};
    if (fine && trace_run_prepare(&run, 0, &error) &&
        timeline_write_json(nowhere, &run, &WHOLE_TIMELINE, &totals, &error) && run.log_count &&
        find_waiting_in(&run, &found, &error))
        write_waiting(nowhere, MARKUP_NONE, 10, &found.profile);
    release_profile(&found);
    trace_run_free(&run);
    results_free(&results);
    return 0;
}
