#include "analyze/predict/predict.h"

#include "plan/kernel_facts.h"

#include "cli/launchers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct missing_curve {
    uint64_t ranks, from, to;
    const char *kernel;
};

static int by_kernel(const void *left, const void *right)
{
    const struct missing_curve *a = left, *b = right;
    return a->ranks != b->ranks ? ORDER_OF(a->ranks, b->ranks) : strcmp(a->kernel, b->kernel);
}

static int command_order(const struct missing_curve *a, const struct missing_curve *b)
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
static size_t find_missing_curves(const struct workload *work, const struct price *prices,
                                  struct missing_curve *gaps)
{
    size_t count = 0, merged = 0;
    for (size_t i = 0; i < work->count; i++) {
        const double power = log2(fmax(1, work->operations[i].bin->mean_size));
        const uint64_t some = work->operations[i].bin->mean_size >= 1;
        for (size_t k = 0; k < PRICE_CURVES && prices[i].wanted[k]; k++)
            gaps[count++] =
                (struct missing_curve){prices[i].wanted_ranks, some << (int)floor(power),
                                       some << (int)ceil(power), prices[i].wanted[k]};
    }
    qsort(gaps, count, sizeof *gaps, by_kernel);
    for (size_t i = 0; i < count; i++) {
        if (merged == 0 || by_kernel(&gaps[merged - 1], &gaps[i]))
            gaps[merged++] = gaps[i];
        struct missing_curve *last = &gaps[merged - 1];
        last->from = min_u64(last->from, gaps[i].from);
        last->to = max_u64(last->to, gaps[i].to);
    }
    qsort(gaps, merged, sizeof *gaps, by_command);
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
    struct missing_curve *gaps = arena_array(arena, PRICE_CURVES * work->count, sizeof *gaps);
    const struct missing_curve *const end =
        gaps + find_missing_curves(work, prediction->prices, gaps);
    const char **list = arena_array(arena, (size_t)(end - gaps), sizeof *list);
    const struct run_record *run = &prediction->run->record;
    const struct launcher *launcher = launcher_for(run->launcher, run->mpi_library);
    size_t count = 0;
    for (const struct missing_curve *gap = gaps, *next = gaps; gap < end; gap = next) {
        char *text = NULL;
        size_t length = 0;
        FILE *out = open_text(&text, &length);
        fprintf(out, "%s netbench", launcher_command(launcher, LAUNCH_RANKS, gap->ranks).text);
        for (; next < end && !command_order(gap, next); next++)
            fprintf(out, " %s", next->kernel);
        if (gap->to || next - gap > 1 || !kernel_has(gap->kernel, HAS_NO_SIZE))
            write_size(out, " --sizes ", gap->from);
        if (gap->to > gap->from)
            write_size(out, ":", gap->to);
        write_destination(out, prediction);
        fclose(out);
        list[count++] = arena_text(arena, text);
        free(text);
    }
    *commands = list;
    return count;
}
