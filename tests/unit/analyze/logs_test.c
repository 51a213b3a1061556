/* Every reader's log, as jobs and people spoil it. The result is the clean one, or comes with a
 * warning that names a line. All choices are seeded. */
#include "analyze/read/read.h"
#include "base/random.h"

#include <criterion/criterion.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[] = {"osu.txt",      "imb.txt",       "nccl.txt",
                                    "nccl.json",    "netpipe.txt",   "netpipe-console.txt",
                                    "perftest.txt", "perftest.json", "iperf3.json"};

struct text {
    char bytes[1 << 14];
    size_t length;
};

static void add(struct text *text, const char *bytes, size_t length)
{
    if (text->length + length >= sizeof text->bytes)
        abort();
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = 0;
}

static void add_text(struct text *text, const char *more)
{
    add(text, more, strlen(more));
}

static struct text log_named(const char *name)
{
    struct arena arena = {0};
    struct text text = {""};
    add_text(&text,
             arena_file(&arena, text_of("tests/fixtures/logs/%s", name).text, MIB, &(size_t){0}));
    arena_free(&arena);
    cr_assert_gt(text.length, 0, "%s", name);
    return text;
}

struct reading {
    struct text cases; /* a line for each */
    bool names_a_line, is_unfinished, may_be_torn;
};

static struct reading read_log(const struct text *log)
{
    struct results results = {0};
    struct error error = {""};
    struct reading reading = {0};
    reading.is_unfinished =
        read_bytes(&results, log->bytes, log->length, "log", &error) != READ_FINE;
    for (size_t i = 0; i <= results.warning_count; i++) {
        const char *said = i < results.warning_count ? results.warnings[i].text : error.text;
        reading.names_a_line =
            reading.names_a_line || (!strncmp(said, "log:", 4) && isdigit((unsigned char)said[4]));
        reading.may_be_torn = reading.may_be_torn || strstr(said, "may be torn");
    }
    for (size_t i = 0; i < results.run_count; i++)
        reading.is_unfinished = reading.is_unfinished || results.runs[i].unfinished;
    for (size_t i = 0; i < results.case_count; i++) {
        const struct case_record *one = &results.cases[i]->record;
        add_text(&reading.cases,
                 text_of("<%s, %" PRIu64 " B, %d: %g %g %g %g>\n", series_title(one).text,
                         one->bytes, one->status, one->time.all.avg, one->rate.all.avg,
                         one->time.all.max, tail_of(one)->p999)
                     .text);
    }
    results_free(&results);
    return reading;
}

static void expect_clean(const struct text *log, const struct reading *clean)
{
    const struct reading got = read_log(log);
    if (strcmp(got.cases.bytes, clean->cases.bytes) != 0 || got.names_a_line || got.is_unfinished)
        cr_assert_fail("%s\ngave, %s a warning:\n%s", log->bytes,
                       got.names_a_line ? "with" : "without", got.cases.bytes);
}

static bool has_only_cases_of(const struct reading *part, const struct reading *whole)
{
    for (const char *line = part->cases.bytes; *line; line = strchr(line, '\n') + 1)
        if (!strstr(whole->cases.bytes, text_of("%.*s", (int)strcspn(line, "\n"), line).text))
            return false;
    return true;
}

static struct long_text prefix_of(size_t kind, uint64_t *seed)
{
    static const char *const days[] = {"Fri", "Sat"};
    const unsigned a = (unsigned)(random_next(seed) % 60),
                   b = (unsigned)(random_next(seed) % 1000000);
    const struct long_text kinds[] = {
        text_of("2026-01-02T03:04:%02u.%uZ ", a, b),
        text_of("[%s Jan %2u 03:04:05 2026][1,0]<stdout>: ", days[b % 2], a),
        text_of("node-17: "),
        text_of("> "),
        text_of("%3u: ", a),
        text_of("[0] "),
        text_of("# "),
        text_of("%u.%06u ", a, b),
        text_of("#12 %u.%03u ", a, b % 1000),
        text_of("build\tRun it\t03:%02u:05 | ", a),
        text_of("out/a.log:%u:", a),
        text_of("\x1b[35m\x1b[Ka.log\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[K "),
        text_of("[pod/launcher-x7/main] ")};
    return kind < LENGTH(kinds) ? kinds[kind] : (struct long_text){""};
}

Test(logs, a_prefix_on_each_line_changes_nothing)
{
    uint64_t seed = 1;
    for (size_t n = 0; n < LENGTH(names); n++) {
        const struct text log = log_named(names[n]);
        const struct reading clean = read_log(&log);
        cr_assert(clean.cases.length && !clean.names_a_line, "%s", names[n]);
        for (size_t kind = 0; *prefix_of(kind, &seed).text; kind++) {
            struct text spoilt = {""};
            for (const char *line = log.bytes; *line; line = strchr(line, '\n') + 1) {
                add_text(&spoilt, prefix_of(kind, &seed).text);
                add(&spoilt, line, strcspn(line, "\n") + 1);
            }
            expect_clean(&spoilt, &clean);
        }
    }
}

static const char *const noises[] = {
    "srun: job 4711 has been allocated resources",
    "[n1:123] 3 more processes have sent help message",
    "[1767323045.123456] [n1:77:0] ucp_context.c:1234 UCX WARN 2 devices",
    "n1:100:100 [0] NCCL INFO comm 0x5 rank 0 nranks 4",
    "7b:102:131 [0] NCCL INFO Connected all rings",
    "2026-01-02 03:04:05 checkpoint took 4.50",
    "3 tasks took 4.50 seconds",
    "step 7"};

static struct text with_noise(const struct text *log, size_t at, const char *noise, bool ends_line)
{
    struct text spoilt = {""};
    add(&spoilt, log->bytes, at);
    add_text(&spoilt, noise);
    add_text(&spoilt, ends_line ? "\n" : "");
    add_text(&spoilt, log->bytes + at);
    return spoilt;
}

Test(logs, noise_between_rows_changes_nothing)
{
    for (size_t n = 0; n < LENGTH(names); n++) {
        const struct text log = log_named(names[n]);
        const struct reading clean = read_log(&log);
        for (size_t at = 0; at <= log.length && has_ending(names[n], ".txt"); at++)
            for (size_t i = 0; i < LENGTH(noises) && (!at || log.bytes[at - 1] == '\n'); i++) {
                const struct text spoilt = with_noise(&log, at, noises[i], true);
                expect_clean(&spoilt, &clean);
            }
    }
}

static bool is_in_a_row(const struct text *log, size_t at)
{
    while (at > 0 && log->bytes[at - 1] != '\n')
        at--;
    return isdigit((unsigned char)log->bytes[at + strspn(log->bytes + at, " ")]);
}

Test(logs, noise_in_a_row_is_harmless_or_fails_the_run)
{
    uint64_t seed = 2;
    for (size_t n = 0; n < LENGTH(names); n++) {
        const struct text log = log_named(names[n]);
        const struct reading clean = read_log(&log);
        const bool is_json = has_ending(names[n], ".json");
        for (size_t at = 0; at < log.length; at++) {
            /* A program writes whole words, so another's output lands between them. */
            const bool at_an_end =
                !at || log.bytes[at - 1] == '\n' ||
                (isspace((unsigned char)log.bytes[at]) && log.bytes[at - 1] != ' ');
            for (size_t i = 0; at_an_end && (is_json || is_in_a_row(&log, at)) && i < 3; i++) {
                const struct text spoilt = with_noise(
                    &log, at, noises[random_next(&seed) % LENGTH(noises)], random_next(&seed) % 4);
                const struct reading got = read_log(&spoilt);
                if (strcmp(got.cases.bytes, clean.cases.bytes) != 0 &&
                    !(got.names_a_line && got.is_unfinished))
                    cr_assert_fail("%s\ngave, %s a warning:\n%s", spoilt.bytes,
                                   got.names_a_line ? "with" : "without", got.cases.bytes);
            }
        }
    }
}

Test(logs, two_logs_joined_give_the_cases_of_both)
{
    for (size_t a = 0; a < LENGTH(names); a++)
        for (size_t b = 0; b < LENGTH(names); b++) {
            struct text first = log_named(names[a]);
            const struct text second = log_named(names[b]);
            struct reading both = read_log(&first);
            add_text(&both.cases, read_log(&second).cases.bytes);
            add_text(&first, second.bytes);
            expect_clean(&first, &both);
        }
}

/* Nothing shows a cut between the rows of a table that has no closing line. */
Test(logs, a_cut_at_any_byte_changes_no_figure)
{
    for (size_t n = 0; n < LENGTH(names); n++) {
        const struct text log = log_named(names[n]);
        const struct reading clean = read_log(&log);
        for (size_t at = 1; at < log.length; at++) {
            struct text cut = {""};
            add(&cut, log.bytes, at);
            const struct reading got = read_log(&cut);
            const char *last = strrchr(cut.bytes, '\n') ? strrchr(cut.bytes, '\n') + 1 : cut.bytes;
            const bool is_mid_row =
                is_in_a_row(&log, at) && last[strspn(last, " ")] && log.bytes[at] != '\n';
            if ((!has_only_cases_of(&got, &clean) && !got.may_be_torn) ||
                (is_mid_row && !got.names_a_line))
                cr_assert_fail("%s\ngave, %s a warning:\n%s", cut.bytes,
                               got.names_a_line ? "with" : "without", got.cases.bytes);
        }
    }
}

Test(logs, a_log_after_a_torn_one_is_read_whole)
{
    uint64_t seed = 3;
    for (size_t trial = 0; trial < 600; trial++) {
        const char *name = names[random_next(&seed) % LENGTH(names)];
        const struct text log = log_named(name), next = log_named(names[random_next(&seed) % 3]);
        struct text joined = {""};
        add(&joined, log.bytes, random_next(&seed) % log.length);
        add_text(&joined, next.bytes);
        struct reading both = read_log(&log);
        const struct reading got = read_log(&joined), second = read_log(&next);
        add_text(&both.cases, second.cases.bytes);
        if (!strstr(got.cases.bytes, second.cases.bytes) ||
            (!has_only_cases_of(&got, &both) && !got.may_be_torn))
            cr_assert_fail("%s\ngave:\n%s", joined.bytes, got.cases.bytes);
    }
}
