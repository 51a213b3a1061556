#include "analyze/predict/missing.h"

#include "cli/launchers.h"
#include "records/write_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct wish {
    uint64_t ranks, from, to;
    const char *kernel;
};

static int by_kernel(const void *left, const void *right)
{
    const struct wish *a = left, *b = right;
    return a->ranks != b->ranks ? ORDER_OF(a->ranks, b->ranks) : strcmp(a->kernel, b->kernel);
}

static int command_order(const struct wish *a, const struct wish *b)
{
    return a->ranks != b->ranks ? ORDER_OF(a->ranks, b->ranks)
           : a->from != b->from ? ORDER_OF(a->from, b->from)
                                : ORDER_OF(a->to, b->to);
}

static int by_command(const void *a, const void *b)
{
    return command_order(a, b) ? command_order(a, b) : by_kernel(a, b);
}

/* One for each kernel and rank count, between the powers of two around the program's sizes. */
static size_t gather_wishes(const struct workload *work, const struct price *prices,
                            struct wish *wishes)
{
    size_t count = 0, merged = 0;
    for (size_t i = 0; i < work->count; i++) {
        const double power = log2(fmax(1, work->demands[i].bin->mean_size));
        const uint64_t some = work->demands[i].bin->mean_size >= 1;
        for (size_t k = 0; k < PRICE_CURVES && prices[i].wanted[k]; k++)
            wishes[count++] = (struct wish){prices[i].wanted_ranks, some << (int)floor(power),
                                            some << (int)ceil(power), prices[i].wanted[k]};
    }
    qsort(wishes, count, sizeof *wishes, by_kernel);
    for (size_t i = 0; i < count; i++) {
        if (merged == 0 || by_kernel(&wishes[merged - 1], &wishes[i]))
            wishes[merged++] = wishes[i];
        struct wish *last = &wishes[merged - 1];
        last->from = min_u64(last->from, wishes[i].from);
        last->to = max_u64(last->to, wishes[i].to);
    }
    qsort(wishes, merged, sizeof *wishes, by_command);
    return merged;
}

static void write_size(FILE *out, const char *before, uint64_t bytes)
{
    const int unit = bytes >= GIB ? 3 : bytes >= MIB ? 2 : bytes >= KIB;
    fprintf(out, "%s%" PRIu64 "%.*s", before, bytes >> 10 * unit, unit > 0, &" KMG"[unit]);
}

static void write_argument(FILE *out, const char *option, const char *text)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-./_";
    const char *quote = text[strspn(text, plain)] ? "'" : "";
    fprintf(out, " %s %s", option, quote);
    write_escaped(out, text, "'", "'\\%c'");
    fputs(quote, out);
}

/* So that the new run joins the system: in its own file, under its own label. */
static void write_destination(FILE *out, const struct prediction *prediction)
{
    const struct run *run = prediction->run;
    struct stat file;
    const bool ours = !run->foreign && stat(run->path, &file) == 0 && S_ISREG(file.st_mode);
    write_argument(out, "--label", run->own_label ? run->own_label : prediction->system->name);
    if (ours)
        write_argument(out, "-o", run->path);
}

size_t missing_measurements(struct arena *arena, const struct workload *work,
                            const struct prediction *prediction, const char *const **commands)
{
    struct wish *wishes = arena_array(arena, PRICE_CURVES * work->count, sizeof *wishes);
    const struct wish *const end = wishes + gather_wishes(work, prediction->prices, wishes);
    const char **list = arena_array(arena, (size_t)(end - wishes), sizeof *list);
    const struct run_record *run = &prediction->run->record;
    const struct launcher *launcher = launcher_for(run->launcher, run->mpi_library);
    size_t count = 0;
    for (const struct wish *wish = wishes, *next = wishes; wish < end; wish = next) {
        char *text = NULL;
        size_t length = 0;
        FILE *out = open_text(&text, &length);
        fprintf(out, "%s netbench", launcher_command(launcher, LAUNCH_RANKS, wish->ranks).text);
        for (; next < end && !command_order(wish, next); next++)
            fprintf(out, " %s", next->kernel);
        if (wish->to || next - wish > 1 || strcmp(wish->kernel, "barrier") != 0)
            write_size(out, " --sizes ", wish->from);
        if (wish->to > wish->from)
            write_size(out, ":", wish->to);
        write_destination(out, prediction);
        fclose(out);
        list[count++] = arena_text(arena, text);
        free(text);
    }
    *commands = list;
    return count;
}
