/* Waiting in made-up logs of three ranks, whose times are exact. Those given here are in ms. */
#include "analyze/trace/waiting.h"
#include "logs.h"

#include <criterion/criterion.h>
#include <math.h>

enum name { SEND = 1, RECV, ISEND, IRECV, WAIT, BARRIER, BCAST, WRITE, NAMES };
enum { MS = 1000000 };

static struct log logs[3];
static struct results results;
static struct stored_profile found;

static void start(void)
{
    static const char *const names[NAMES] = {NULL,          "MPI_Send",  "MPI_Recv",
                                             "MPI_Isend",   "MPI_Irecv", "MPI_Wait",
                                             "MPI_Barrier", "MPI_Bcast", "MPI_File_write"};
    for (size_t rank = 0; rank < LENGTH(logs); rank++) {
        begin(&logs[rank], 1, rank, LENGTH(logs), 0);
        for (uint64_t name = SEND; name < NAMES; name++)
            put(&logs[rank],
                (struct trace_record){TRACE_NAME, .name = {0, name}, .text = names[name]});
    }
}

static void clean_up(void)
{
    release_profile(&found);
    results_free(&results);
}

TestSuite(waiting, .init = start, .fini = clean_up);

/* `peer` is -1 for none. */
static void call(size_t rank, enum name name, uint64_t from, uint64_t to, int peer)
{
    static const unsigned flags[NAMES] = {[SEND] = TRACE_SENDS,
                                          [ISEND] = TRACE_SENDS | TRACE_HAS_BYTES,
                                          [RECV] = TRACE_RECEIVES,
                                          [BARRIER] = TRACE_ROOTED,
                                          [BCAST] = TRACE_ROOTED};
    put(&logs[rank],
        (struct trace_record){TRACE_CALL, .call = {to * MS, (to - from) * MS, name, flags[name],
                                                   WORLD, (uint64_t)peer + 1, 1, 8}});
}

static void complete(size_t rank, uint64_t started, uint64_t from, uint64_t to)
{
    put(&logs[rank], (struct trace_record){TRACE_DONE, .done = {to * MS, (to - started) * MS}});
    call(rank, WAIT, from, to, -1);
}

/* Each as "RANK for CAUSE: MS KIND", longest first. */
static void expect_waiting(const char *wanted)
{
    struct trace_run run = {&results};
    struct error error;
    for (size_t i = 0; i < LENGTH(logs); i++)
        cr_assert(trace_run_add_bytes(&run, logs[i].bytes, (size_t)(logs[i].end - logs[i].bytes),
                                      "log", &error));
    cr_assert(trace_run_prepare(&run, 0, &error) && find_waiting_in(&run, &found, &error), "%s",
              error.text);
    trace_run_free(&run);
    struct long_text text = {""};
    for (size_t i = 0; i < found.profile.waiting_count; i++) {
        const struct waiting_record *one = &found.profile.waiting[i];
        long_text_add(&text, "; ", "%d for %d: %g %s", (int)one->rank, (int)one->cause_rank,
                      1e3 * one->seconds, waiting_kind_name(one->kind));
    }
    cr_assert_str_eq(text.text, wanted, "%s", text.text);
}

Test(waiting, a_rank_that_only_passes_a_delay_on_is_blamed_for_its_own_part)
{
    call(2, SEND, 50, 51, 1);
    call(1, RECV, 10, 52, 2);
    call(1, SEND, 57, 58, 0);
    call(0, RECV, 20, 59, 1);
    expect_waiting("1 for 2: 40 late-sender; 0 for 2: 30 late-sender; 0 for 1: 5 late-sender");
}

Test(waiting, an_answer_that_is_held_up_by_a_slow_link_is_no_waiting)
{
    call(1, RECV, 10, 60, 0);
    call(0, SEND, 10, 11, 1);
    call(1, SEND, 60, 61, 0);
    call(0, RECV, 11, 110, 1);
    expect_waiting("");
}

Test(waiting, a_rank_that_writes_a_file_is_late)
{
    call(1, WRITE, 10, 40, -1);
    call(1, SEND, 40, 41, 0);
    call(0, RECV, 10, 42, 1);
    expect_waiting("0 for 1: 30 late-sender");
}

Test(waiting, a_send_that_left_before_its_receive_did_not_wait)
{
    call(0, SEND, 10, 12, 1);
    call(1, RECV, 50, 51, 0);
    call(0, SEND, 60, 91, 2);
    call(2, RECV, 90, 91, 0);
    expect_waiting("0 for 2: 30 late-receiver");
}

Test(waiting, a_wait_counts_from_its_own_start_and_not_from_its_send)
{
    call(0, ISEND, 10, 11, 1);
    call(1, RECV, 50, 51, 0);
    complete(0, 10, 30, 52);
    expect_waiting("0 for 1: 20 late-receiver");
}

Test(waiting, a_send_may_wait_for_a_receiver_that_has_posted_and_left_mpi)
{
    call(1, IRECV, 5, 6, 0);
    call(0, SEND, 10, 51, 1);
    put(&logs[1], (struct trace_record){TRACE_ARRIVAL, .message = {51 * (uint64_t)MS, WORLD, 0, 0,
                                                                   8, 46 * (uint64_t)MS}});
    call(1, WAIT, 50, 51, -1);
    expect_waiting("0 for 1: 40 late-receiver");
}

/* Rank 1 posts at 5 and completes at 60, and rank 0's send lasts from 10 to 52. */
static void send_past_another_call(uint64_t from, uint64_t to)
{
    call(1, IRECV, 5, 6, 0);
    call(0, SEND, 10, 52, 1);
    call(1, WAIT, from, to, -1);
    put(&logs[1], (struct trace_record){TRACE_ARRIVAL, .message = {61 * (uint64_t)MS, WORLD, 0, 0,
                                                                   8, 56 * (uint64_t)MS}});
    call(1, WAIT, 60, 61, -1);
}

Test(waiting, any_call_of_the_receiver_may_be_what_a_send_waits_for)
{
    send_past_another_call(50, 51);
    expect_waiting("0 for 1: 40 late-receiver");
}

Test(waiting, a_send_that_outlasts_such_a_call_did_not_wait_for_it)
{
    send_past_another_call(45, 46);
    expect_waiting("");
}

Test(waiting, all_wait_in_a_barrier_for_the_last)
{
    call(0, BARRIER, 10, 51, -1);
    call(1, BARRIER, 50, 51, -1);
    call(2, BARRIER, 30, 52, -1);
    expect_waiting("0 for 1: 40 collective; 2 for 1: 20 collective");
}

Test(waiting, a_broadcast_waits_for_its_root_and_not_for_a_rank_that_comes_after_it)
{
    call(0, BCAST, 10, 31, 1);
    call(1, BCAST, 30, 31, 1);
    call(2, BCAST, 90, 91, 1);
    expect_waiting("0 for 1: 20 collective");
}

Test(waiting, the_room_for_overlap_is_the_work_between_a_send_and_its_wait)
{
    call(0, ISEND, 10, 11, 1);
    call(1, RECV, 10, 12, 0);
    complete(0, 10, 31, 32);
    expect_waiting("");
    double seconds = 0;
    for (size_t i = 0; i < OVERLAP_STEPS; i++)
        seconds += found.overlap.steps[i].seconds;
    cr_assert(fabs(seconds - 0.02) < 1e-9);
}
