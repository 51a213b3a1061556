/* Splits a file into lines, takes off what launchers add, and offers each line to the formats. */
#include "analyze/read/reader.h"
#include "base/units.h"
#include "records/writers.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";
static const struct log_format *const formats[] = {&osu_format, &imb_format, &nccl_format,
                                                   &netpipe_format};

struct file_reading {
    struct reader reader;
    struct jsonl_state jsonl;
    void *states[LENGTH(formats)];
    size_t owner; /* the format that last took a line */
    bool has_records, has_text, opens_as_json, among_strays;
    size_t decimals; /* of the last word of the previous line */
};

/* The length of the "[0] ", "[1,0]<stdout>:" or colour code that `text` starts with, or 0. */
static size_t tag_length(const char *text)
{
    if (!strncmp(text, "\x1b[", 2)) {
        const size_t codes = 2 + strspn(text + 2, "0123456789;");
        return text[codes] == 'm' ? codes + 1 : 0;
    }
    if (*text != '[')
        return 0;
    const size_t ranks = strspn(text + 1, "0123456789,");
    if (ranks == 0 || text[1 + ranks] != ']')
        return 0;
    const char *rest = text + ranks + 2;
    if (!strncmp(rest, "<stdout>:", 9) || !strncmp(rest, "<stderr>:", 9))
        return ranks + 11;
    return ranks + 2 + (*rest == ' ' || *rest == ':');
}

static char *skip_prefixes(char *text)
{
    for (;;) {
        text += strspn(text, " \t");
        const size_t rank = strspn(text, digits), tag = tag_length(text);
        if (!strncmp(text, "\xef\xbb\xbf", 3))
            text += 3;
        else if (tag)
            text += tag;
        else if (rank && text[rank] == ':' && strchr(" \t", text[rank + 1]))
            text += rank + 1;
        else
            return text;
    }
}

/* Launchers tag every write, so tags turn up within rows too. Runs of spaces become one. */
static void tidy(char *text)
{
    char *end = text;
    for (const char *next = text; *next;) {
        size_t gap = tag_length(next);
        gap = gap ? gap : !strncmp(next, "\xc2\xa0", 2) ? 2 : strspn(next, " \t");
        if (!gap)
            *end++ = *next++;
        else if (end > text && end[-1] != ' ')
            *end++ = ' ';
        next += gap;
    }
    end[end > text && end[-1] == ' ' ? -1 : 0] = 0;
}

static void split_words(char *copy, struct log_line *line)
{
    while (copy && *copy && line->count < WORD_LIMIT) {
        const char *word = strsep(&copy, " ");
        double number = 0;
        const char *rest = scan_decimal(word, &number);
        line->words[line->count] = word;
        line->numbers[line->count++] = rest && !*rest && number < 1e30 ? number : (double)NAN;
    }
}

static void close_formats(struct file_reading *reading)
{
    formats[reading->owner]->close(&reading->reader, reading->states[reading->owner]);
}

static void offer(struct file_reading *reading, const struct log_line *line)
{
    struct reader *reader = &reading->reader;
    for (size_t turn = 0; turn < LENGTH(formats); turn++) {
        const size_t i = (reading->owner + turn) % LENGTH(formats);
        if (!formats[i]->take(reader, reading->states[i], line))
            continue;
        if (i != reading->owner)
            close_formats(reading);
        reading->owner = i;
        reading->among_strays = false;
        return;
    }
    const bool stray = line->count >= 2 && isfinite(line->numbers[0] + line->numbers[1]);
    if (stray && !reading->among_strays)
        reader_warn(reader, reader->line, "a table that is not understood is left out");
    reading->among_strays = stray;
}

static void take_log_line(struct file_reading *reading, char *text, bool whole)
{
    char copy[LOG_LINE_LIMIT];
    struct log_line line = {.text = text};
    tidy(text);
    snprintf(copy, sizeof copy, "%s", text);
    split_words(copy, &line);
    if (line.count == 0)
        return;
    /* A figure that was cut short is still a number, but has lost some of its decimals. */
    const char *point = strchr(line.words[line.count - 1], '.');
    const size_t decimals = point ? strspn(point + 1, digits) : 0;
    if (!whole && isfinite(line.numbers[0]) && decimals < reading->decimals)
        reader_warn(&reading->reader, reading->reader.line, "the last line is torn, and left out");
    else
        offer(reading, &line);
    reading->decimals = isfinite(line.numbers[0]) ? decimals : 0;
}

static enum read_outcome take_text(struct file_reading *reading, char *text, bool whole,
                                   struct error *error)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t", text[length - 1]))
        text[--length] = 0;
    if (length > 4 && !strcmp(text + length - 4, "\x1b[0m"))
        text[length - 4] = 0;
    text = skip_prefixes(text);
    if (!*text)
        return READ_FINE;
    if (!reading->has_text)
        reading->opens_as_json = !strcmp(text, "{") || !strcmp(text, "[") || after(text, "[{\"");
    if (!reading->has_text && after(text, CSV_SIGNATURE)) {
        error_set(error, "this is netbench's CSV: give the .jsonl file of the same run instead");
        return READ_OUR_CSV;
    }
    reading->has_text = true;
    const bool record = *text == '{' && (reading->has_records || strstr(text, "\"type\""));
    if (record) {
        close_formats(reading);
        reading->has_records = true;
        return jsonl_take(&reading->reader, &reading->jsonl, text, error) ? READ_FINE : READ_BAD;
    }
    if (strstr(text, "\":") && text[strlen(text) - 1] == '}' &&
        (reading->has_records || strstr(text, "\"kernel\":"))) {
        error_set(error, "this record has lost its beginning");
        return READ_BAD;
    }
    if (reading->jsonl.open_line)
        reader_warn(&reading->reader, reading->reader.line, "not a record, and left out");
    else
        take_log_line(reading, text, whole);
    return READ_FINE;
}

/* A carriage return ends a text as a newline does, but lines are counted by newlines alone. */
static enum read_outcome take_line(struct file_reading *reading, char *line, size_t length,
                                   bool whole, struct error *error)
{
    if (memchr(line, 0, length)) {
        error_set(error, "this is binary, or UTF-16, and not UTF-8 text");
        return reading->reader.results->run_count > reading->reader.first_run ? READ_BAD
                                                                              : READ_NOTHING;
    }
    enum read_outcome outcome = READ_FINE;
    while (line && outcome == READ_FINE) {
        char *text = strsep(&line, "\r");
        outcome = take_text(reading, text, whole || line, error);
    }
    return outcome;
}

/* getline has no limit, and would take all the memory there is for a file with no newline. */
static enum read_outcome take_lines(struct file_reading *reading, FILE *in, struct error *error)
{
    const size_t chunk = 64 * KIB;
    char *buffer = NULL;
    size_t chunks = 0;
    enum read_outcome outcome = READ_FINE;
    size_t held = 0;
    for (size_t got = 1; got > 0 && outcome == READ_FINE;) {
        while (chunks * chunk <= held + chunk)
            buffer = grow(buffer, chunks++, chunk);
        got = fread(buffer + held, 1, chunk, in);
        char *start = buffer, *from = buffer + held, *end = from + got, *newline = NULL;
        while (outcome == READ_FINE && (newline = memchr(from, '\n', (size_t)(end - from)))) {
            *newline = 0;
            outcome = take_line(reading, start, (size_t)(newline - start), true, error);
            reading->reader.line += outcome == READ_FINE;
            start = from = newline + 1;
        }
        held = (size_t)(end - start);
        if (start != buffer)
            memmove(buffer, start, held);
        buffer[held] = 0;
        if (outcome == READ_FINE && held > LINE_LIMIT) {
            error_set(error, "this line is past the limit of %s", format_size(LINE_LIMIT).text);
            outcome = READ_BAD;
        }
    }
    if (outcome == READ_FINE && ferror(in)) {
        error_set(error, "%s", strerror(errno));
        outcome = READ_BAD;
    }
    /* A host that crashed leaves zeros where its last write should be. */
    if (outcome == READ_FINE && held)
        outcome =
            take_line(reading, buffer, reading->has_records ? strlen(buffer) : held, false, error);
    else if (outcome == READ_FINE && reading->reader.line > 1)
        reading->reader.line--;
    free(buffer);
    return outcome;
}

static bool found_results(const struct reader *reader)
{
    for (size_t i = reader->first_run; i < reader->results->run_count; i++) {
        const struct run *run = &reader->results->runs[i];
        if (run->case_count || isfinite(run->seconds) || run->has_other_records)
            return true;
    }
    return false;
}

static const char *why_no_results(const struct file_reading *reading)
{
    if (!reading->has_text)
        return "the file is empty";
    if (reading->has_records)
        return "the file ends before its first result";
    if (reading->opens_as_json)
        return "this is JSON, but not one record a line, as jq -c writes it";
    return "found no results of netbench, OSU, IMB, NetPIPE or nccl-tests up to the end of the "
           "file";
}

enum read_outcome read_stream(struct results *results, FILE *in, const char *path,
                              struct error *error)
{
    struct arena scratch = {0};
    struct file_reading reading = {
        .reader = {results, arena_text(&results->arena, path), 1, results->run_count, 0}};
    const struct job_facts facts = facts_of_path(results, path);
    const size_t first_case = results->case_count;
    reading.reader.ranks = facts.ranks ? facts.ranks : results->log_ranks;
    for (size_t i = 0; i < LENGTH(formats); i++)
        reading.states[i] = arena_array(&scratch, 1, formats[i]->state_size);
    enum read_outcome outcome = take_lines(&reading, in, error);
    close_formats(&reading);
    if (facts.hosts)
        apply_job_facts(results, &facts, first_case);
    if (outcome == READ_FINE)
        jsonl_close(&reading.reader, &reading.jsonl);
    if (outcome == READ_FINE && !found_results(&reading.reader)) {
        outcome = READ_NOTHING;
        error_set(error, "%s", why_no_results(&reading));
        while (results->run_count > reading.reader.first_run)
            free(results->runs[--results->run_count].lines);
    }
    if (outcome != READ_FINE)
        error_prefix(error, "%s:%" PRIu64, path, reading.reader.line);
    arena_free(&scratch);
    return outcome;
}

enum read_outcome read_bytes(struct results *results, const void *bytes, size_t length,
                             const char *path, struct error *error)
{
    struct arena scratch = {0};
    FILE *in = fmemopen(arena_copy(&scratch, bytes, length), length, "r");
    enum read_outcome outcome = READ_BAD;
    if (in) {
        outcome = read_stream(results, in, path, error);
        fclose(in);
    } else {
        error_set(error, "%s: %s", path, strerror(errno));
    }
    arena_free(&scratch);
    return outcome;
}
