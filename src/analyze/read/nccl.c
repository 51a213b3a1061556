/* nccl-tests. A table need not name its collective, so it is held to its end and judged whole. */
#include "analyze/read/reader.h"
#include "plan/kernel_facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_PLACE, IN_PLACE, SIDES };
enum { SIDE_COLUMNS = 4 };

struct nccl_row {
    double size, count;
    const char *type, *op; /* no op if it reduces nothing */
    bool rooted;
    struct {
        double seconds, rate, bus_rate, wrong;
    } sides[SIDES];
};

struct nccl {
    const char *named; /* the kernel, if the log has named its program */
    const char *version, *first_host;
    uint64_t ranks, header_line, iterations;
    bool several_hosts, has_op_column, counts_wrong;
    struct nccl_row *rows;
    size_t row_count;
};

static const char *kernel_named_in(const char *text, const char *suffix)
{
    static const char *const names[][2] = {{"all_reduce", "allreduce"},
                                           {"allreduce", "allreduce"},
                                           {"all_gather", "allgather"},
                                           {"allgather", "allgather"},
                                           {"reduce_scatter", "reduce-scatter"},
                                           {"alltoall", "alltoall"},
                                           {"broadcast", "bcast"},
                                           {"sendrecv", "sendrecv"},
                                           {"reduce", "reduce"},
                                           {"gather", "gather"},
                                           {"scatter", "scatter"},
                                           {"hypercube", "hypercube"}};
    for (size_t i = 0; i < LENGTH(names); i++) {
        const char *found = strstr(text, names[i][0]);
        if (found && after(found + strlen(names[i][0]), suffix))
            return names[i][1];
    }
    return NULL;
}

static double element_size(const char *type)
{
    return strstr(type, "64") || !strcmp(type, "double") ? 8
           : strstr(type, "16") || !strcmp(type, "half") ? 2
           : strchr(type, '8')                           ? 1
                                                         : 4;
}

/* From the largest row: how many blocks make its size, and which columns apply. */
static const char *infer_kernel(struct reader *reader, const struct nccl *nccl, double blocks)
{
    const struct nccl_row *row = &nccl->rows[nccl->row_count - 1];
    const bool checked = isfinite(row->sides[OUT_OF_PLACE].wrong);
    /* alltoall and sendrecv have no in-place form to check. */
    const bool never_in_place = checked && !isfinite(row->sides[IN_PLACE].wrong);
    const double bus_share = row->sides[OUT_OF_PLACE].bus_rate / row->sides[OUT_OF_PLACE].rate;
    const char *hint = kernel_named_in(basename(reader->path), "");
    if (blocks < 2 && row->rooted)
        return row->op ? "reduce" : "bcast";
    if (blocks < 2)
        return !row->op || never_in_place || (nccl->ranks > 2 && bus_share < 1.1) ? "sendrecv"
                                                                                  : "allreduce";
    if (row->op)
        return "reduce-scatter";
    if (row->rooted)
        return hint && (!strcmp(hint, "gather") || !strcmp(hint, "scatter")) ? hint : NULL;
    if (checked || !nccl->has_op_column)
        return never_in_place ? "alltoall" : "allgather";
    return hint && (!strcmp(hint, "allgather") || !strcmp(hint, "alltoall")) ? hint : NULL;
}

static void add_case(struct reader *reader, const struct nccl *nccl, struct case_record record,
                     const struct nccl_row *row, size_t side)
{
    const char *kernel = record.kernel;
    const bool blocked = kernel_has(kernel, IN_BLOCKS);
    record.bytes = (uint64_t)row->size / (blocked ? max_u64(1, record.ranks) : 1);
    record.moved_bytes = record.bytes * kernel_messages(kernel, record.ranks);
    if (side == IN_PLACE)
        reader_set_parameter(reader, &record, "in-place", "yes");
    if (strcmp(row->type, "float") != 0)
        reader_set_parameter(reader, &record, "datatype", row->type);
    if (row->op && strcmp(row->op, "sum") != 0)
        reader_set_parameter(reader, &record, "op", row->op);
    if (nccl->counts_wrong && row->sides[side].wrong > 0) {
        record.status = CASE_FAILED;
        record.reason = "nccl-tests found wrong values";
    }
    record.validated = nccl->counts_wrong && row->sides[side].wrong <= 0;
    set_mean(&record, row->sides[side].seconds, NAN, 0);
    record.bus_rate = row->sides[side].bus_rate;
    reader_add_case(reader, &record);
}

static void add_table(struct reader *reader, const struct nccl *nccl)
{
    const struct nccl_row *last = &nccl->rows[nccl->row_count - 1];
    const double blocks = last->count > 0 ? last->size / last->count / element_size(last->type) : 1;
    struct case_record model = case_record_blank();
    model.kernel = nccl->named ? nccl->named : infer_kernel(reader, nccl, blocks);
    if (!model.kernel || !strcmp(model.kernel, "hypercube")) {
        reader_warn(reader, nccl->header_line,
                    "an nccl-tests table is left out, since its collective is unknown: put the "
                    "program's name, such as all_gather_perf, on a line above it");
        return;
    }
    model.ranks = blocks >= 2 && is_size(blocks) ? (uint64_t)blocks
                  : nccl->ranks                  ? nccl->ranks
                                                 : reader->ranks;
    model.iterations = nccl->iterations;
    if (nccl->first_host)
        model.placement = nccl->several_hosts ? PLACEMENT_INTER_NODE : PLACEMENT_INTRA_NODE;
    reader_set_parameter(reader, &model, "device", "cuda");
    reader_run_of(reader, "nccl-tests", nccl->version)->record.ranks = model.ranks;
    for (size_t side = 0; side < SIDES; side++)
        for (size_t i = 0; i < nccl->row_count; i++)
            add_case(reader, nccl, model, &nccl->rows[i], side);
}

static void close_table(struct reader *reader, void *state)
{
    struct nccl *nccl = state;
    if (!nccl->header_line)
        return;
    if (nccl->row_count)
        add_table(reader, nccl);
    else
        reader_warn(reader, nccl->header_line, "this nccl-tests table has no rows");
    free(nccl->rows);
    *nccl = (struct nccl){0};
}

/* size count type [op] [root], then for each side: time algbw busbw error. */
static bool take_row(struct reader *reader, struct nccl *nccl, const struct log_line *line)
{
    const size_t figures = (size_t)SIDES * SIDE_COLUMNS;
    if (line->count < 3 + figures || !is_size(line->numbers[0]) || !is_size(line->numbers[1]))
        return false;
    /* Newer versions can add a timestamp after the figures. */
    const size_t first = min_u64(line->count - figures, 5);
    struct arena *arena = &reader->results->arena;
    struct nccl_row row = {.size = line->numbers[0], .count = line->numbers[1]};
    row.type = arena_text(arena, line->words[2]);
    for (size_t i = 3; i < first; i++)
        if (isfinite(line->numbers[i]))
            row.rooted = true;
        else if (strcmp(line->words[i], "-1") != 0 && strcmp(line->words[i], "none") != 0)
            row.op = arena_text(arena, line->words[i]);
    for (size_t side = 0; side < SIDES; side++) {
        const double *numbers = &line->numbers[first + side * SIDE_COLUMNS];
        if (!isfinite(numbers[0] + numbers[1] + numbers[2]))
            return false;
        row.sides[side].seconds = numbers[0] / 1e6;
        row.sides[side].rate = numbers[1] * 1e9;
        row.sides[side].bus_rate = numbers[2] * 1e9;
        row.sides[side].wrong = numbers[3];
    }
    APPEND(nccl->rows, nccl->row_count, row);
    return true;
}

static void take_device(struct reader *reader, struct nccl *nccl, const char *text)
{
    const char *host = strstr(text, " on ") + strlen(" on ");
    host = arena_format(&reader->results->arena, "%.*s", (int)strcspn(host, " "), host);
    nccl->ranks = max_u64(nccl->ranks, count_after(text, "Rank ") + 1);
    nccl->first_host = nccl->first_host ? nccl->first_host : host;
    nccl->several_hosts = nccl->several_hosts || strcmp(host, nccl->first_host) != 0;
}

static bool take_line(struct reader *reader, void *state, const struct log_line *line)
{
    struct nccl *nccl = state;
    const char *text = line->text, *comment = after(text, "#");
    const char *named = strstr(text, "_perf") ? kernel_named_in(text, "_perf") : NULL;
    const bool header = comment && strstr(text, "algbw") && strstr(text, "busbw");
    const bool starts = comment && (after(comment, "nThread") || after(comment, "nccl-tests"));
    if (header || starts || (named && !strstr(text, "NCCL ")) || strstr(text, "Avg bus bandwidth"))
        close_table(reader, nccl);
    if (named && !strstr(text, "concluded") && !nccl->header_line)
        nccl->named = named;
    if (starts && after(comment, "nThread")) {
        const char *warmup = strstr(text, "iters:");
        nccl->iterations = warmup ? count_after(warmup + 1, "iters:") : 0;
    } else if (starts && line->count > 3) {
        nccl->version = arena_text(&reader->results->arena, line->words[3]);
    }
    if (comment && after(comment, "Rank ") && strstr(text, " on ") && !nccl->header_line)
        take_device(reader, nccl, text);
    if (header) {
        nccl->header_line = reader->line;
        nccl->has_op_column = strstr(text, "redop");
        nccl->counts_wrong = strstr(text, "#wrong");
    }
    if (!nccl->header_line || !isfinite(line->numbers[0]))
        return header || starts;
    if (!take_row(reader, nccl, line))
        reader_warn(reader, reader->line, "a row that does not fit its table is left out");
    return true;
}

const struct log_format nccl_format = {sizeof(struct nccl), take_line, close_table};
