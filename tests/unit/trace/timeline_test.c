/* Made-up logs, merged into arrows with known answers. */
#include "analyze/trace/timeline.h"
#include "logs.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum { LINK = 2, LATENCY = 1000 };

static struct log logs[2];
static struct results results;
static struct trace_run run = {&results};
static struct trace_totals totals;
static struct error error;
static struct trace_arrow arrows[1000];
static size_t arrow_count;

static void clean_up(void)
{
    trace_run_free(&run);
    results_free(&results);
}

TestSuite(trace, .fini = clean_up);

static void call(struct log *log, uint64_t stop, unsigned flags, uint64_t serial, uint64_t peer)
{
    put(log,
        (struct trace_record){TRACE_CALL, .call = {stop, 100, 0, flags, serial, peer + 1, 1, 8}});
}

static void exchange(uint64_t serial, uint64_t rounds, uint64_t period)
{
    for (uint64_t i = 0; i < 2 * rounds; i++) {
        const uint64_t from = i % 2, sent = (1 + i) * period;
        call(&logs[from], sent + 100, TRACE_SENDS, serial, serial == WORLD ? 1 - from : 0);
        call(&logs[1 - from], sent + LATENCY, TRACE_RECEIVES, serial, serial == WORLD ? from : 0);
    }
}

static void keep_arrow(void *context, const struct trace_arrow *arrow)
{
    (void)context;
    arrows[arrow_count++] = *arrow;
}

static bool merge(void)
{
    bool fine = true;
    arrow_count = 0;
    for (size_t i = 0; fine && i < LENGTH(logs); i++)
        fine = trace_run_add_bytes(&run, logs[i].bytes, (size_t)(logs[i].end - logs[i].bytes),
                                   "log", &error);
    return fine && trace_run_prepare(&run, 0, &error) &&
           trace_merge(&run, &(struct trace_sink){.arrow = keep_arrow}, &totals, &error);
}

static void expect_latencies(size_t count, int64_t tolerance)
{
    cr_assert(merge(), "%s", error.text);
    cr_assert_eq(arrow_count, count);
    cr_assert_eq(totals.delayed, 0);
    for (size_t i = 0; i < count; i++)
        cr_assert_leq(llabs(arrows[i].arrived - arrows[i].sent - LATENCY), tolerance,
                      "message %zu takes %lld ns", i,
                      (long long)(arrows[i].arrived - arrows[i].sent));
}

static void align(struct log *log, double time)
{
    const double at = log->offset + (1 + log->drift) * time;
    put(log,
        (struct trace_record){
            TRACE_CLOCK, .clock = {(uint64_t)at, zigzag((uint64_t)(int64_t)(time - at)), 500}});
}

Test(trace, measured_offset_and_drift_are_taken_out)
{
    logs[1] = (struct log){.offset = 5e9, .drift = 1e-4};
    for (uint64_t rank = 0; rank < 2; rank++) {
        begin(&logs[rank], 1, rank, 2, rank);
        align(&logs[rank], 0);
    }
    exchange(WORLD, 200, SECOND);
    align(&logs[0], 401e9);
    align(&logs[1], 401e9);
    expect_latencies(400, 5);
}

Test(trace, the_drift_of_a_killed_job_is_found_from_its_messages)
{
    logs[1] = (struct log){.offset = 5e9, .drift = -1e-4};
    for (uint64_t rank = 0; rank < 2; rank++) {
        begin(&logs[rank], 1, rank, 2, rank);
        align(&logs[rank], 0);
    }
    exchange(WORLD, 200, SECOND);
    expect_latencies(400, 50);
}

Test(trace, connected_jobs_are_aligned_although_their_wall_clocks_differ_by_a_minute)
{
    logs[1] = (struct log){.offset = 60e9, .drift = 2e-5};
    for (uint64_t side = 0; side < 2; side++) {
        begin(&logs[side], 1 + side, 0, 1, side);
        put(&logs[side],
            (struct trace_record){TRACE_LINK, .link = {LINK, 0, side, true, side, 77,
                                                       logs[side].last + side * 300000}});
        put(&logs[side],
            (struct trace_record){TRACE_CREATE, .create = {0, LINK, LINK, 0, 0, 1, 1}});
    }
    exchange(LINK, 100, SECOND / 10);
    expect_latencies(200, 50);
    cr_assert_eq(run.job_count, 2);
}

Test(trace, a_programs_name_stays_text_beside_its_row)
{
    for (size_t side = 0; side < 2; side++) {
        begin(&logs[side], 1 + side, 0, 1, 0);
        put(&logs[side], (struct trace_record){TRACE_PROGRAM, .text = "50%done"});
        call(&logs[side], 1100, 0, WORLD, 0);
    }
    char *svg = NULL;
    size_t length = 0;
    cr_assert(merge() &&
              timeline_draw(&run, &WHOLE_TIMELINE, DEVICE_SVG, &svg, &length, &totals, &error));
    cr_assert(strstr(svg, "job 2 50%done, rank 0"));
    free(svg);
}

Test(trace, receives_take_messages_in_the_order_in_which_they_were_posted)
{
    begin(&logs[0], 1, 0, 2, 0);
    begin(&logs[1], 1, 1, 2, 0);
    call(&logs[0], 1100, TRACE_SENDS, WORLD, 1);
    call(&logs[0], 2100, TRACE_SENDS, WORLD, 1);
    put(&logs[1], (struct trace_record){TRACE_ARRIVAL, .message = {5000, WORLD, 0, 0, 8, 4000}});
    put(&logs[1], (struct trace_record){TRACE_ARRIVAL, .message = {6000, WORLD, 0, 0, 8, 5500}});
    cr_assert(merge() && arrow_count == 2);
    cr_assert(arrows[0].sent == 1001 && arrows[0].arrived == 5999);
    cr_assert(arrows[1].sent == 2001 && arrows[1].arrived == 4999);
}

Test(trace, a_cancelled_send_gives_way_to_the_next_even_among_others)
{
    begin(&logs[0], 1, 0, 2, 0);
    begin(&logs[1], 1, 1, 2, 0);
    for (uint64_t stop = 1100; stop < 4000; stop += 1000)
        call(&logs[0], stop, TRACE_SENDS, WORLD, 1);
    put(&logs[0], (struct trace_record){TRACE_CANCEL, .message = {4000, WORLD, 1, 0, 0, 2000}});
    call(&logs[0], 5100, TRACE_SENDS, WORLD, 1);
    for (uint64_t stop = 6000; stop < 9000; stop += 1000)
        call(&logs[1], stop, TRACE_RECEIVES, WORLD, 0);
    cr_assert(merge() && arrow_count == 3 && !totals.unmatched);
    cr_assert(arrows[0].sent == 1001 && arrows[1].sent == 3001 && arrows[2].sent == 5001);
}

Test(trace, every_changed_byte_is_noticed_and_every_cut_is_survived)
{
    begin(&logs[0], 1, 0, 2, 0);
    begin(&logs[1], 1, 1, 2, 0);
    const uint8_t *described = logs[1].end;
    exchange(WORLD, 1, 10000);
    for (uint8_t *byte = logs[1].bytes; byte < logs[1].end; byte++) {
        *byte ^= 0x10;
        cr_assert_not(merge(), "byte %td", byte - logs[1].bytes);
        *byte ^= 0x10;
        trace_run_free(&run);
    }
    for (const uint8_t *whole = logs[1].end; logs[1].end >= described; logs[1].end--) {
        cr_assert(merge(), "%s", error.text);
        cr_assert_eq(arrow_count == 2, logs[1].end == whole);
        trace_run_free(&run);
    }
}

Test(trace, a_record_that_passes_its_checksum_and_makes_no_sense_is_damage)
{
    begin(&logs[0], 1, 0, 2, 0);
    begin(&logs[1], 1, 1, 2, 0);
    put(&logs[1], (struct trace_record){TRACE_REGION_END, .time = 10});
    cr_assert_not(merge());
    cr_assert(strstr(error.text, "makes no sense"), "%s", error.text);
}
