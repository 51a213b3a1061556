#include "analyze/compare/settings.h"

#include "core/units.h"
#include "core/write_text.h"

#include <inttypes.h>
#include <string.h>

const struct run *first_run_of(const struct results *results, const struct system *system)
{
    const struct run *run = results->runs;
    while (&results->systems[run->system] != system)
        run++;
    return run;
}

size_t settings_of(struct results *results, const struct system *system,
                   const struct named_text **settings)
{
    struct arena *arena = &results->arena;
    const struct run_record *run = &first_run_of(results, system)->record;
    const struct named_text plain[] = {
        {"tool", run->tool},
        {"version", run->version},
        {"simulated", run->simulated ? "yes" : NULL},
        {"ranks", run->ranks ? arena_format(arena, "%" PRIu64, run->ranks) : NULL},
        {"host count", run->host_count ? arena_format(arena, "%zu", run->host_count) : NULL},
        {"MPI library", run->mpi_library},
        {"thread level", run->thread_level},
        {"compiler", run->compiler},
        {"system", run->system},
        {"CPU", run->cpu},
        {"binding", run->binding}};
    struct named_text *list = arena_array(
        arena, LENGTH(plain) + run->port_count + run->environment_count + run->control_count,
        sizeof *list);
    size_t count = 0;
    for (size_t i = 0; i < LENGTH(plain); i++)
        if (plain[i].value)
            list[count++] = plain[i];
    for (size_t i = 0; i < run->port_count; i++) {
        const struct port_record *port = &run->ports[i];
        list[count++] = (struct named_text){
            arena_format(arena, "port %s", port->name ? port->name : "?"),
            arena_format(arena, "%s, %s, %s", port->kind ? port->kind : "?",
                         port->state ? port->state : "?",
                         port->rate > 0 ? format_rate(port->rate).text : "rate unknown")};
    }
    for (size_t i = 0; i < run->environment_count; i++)
        list[count++] = run->environment[i];
    for (size_t i = 0; i < run->control_count; i++)
        list[count++] = run->controls[i];
    *settings = list;
    return count;
}

static const char *value_of(const struct named_text *settings, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(settings[i].name, name))
            return settings[i].value;
    return NULL;
}

static void warn_of_settings(struct results *results, const struct comparison *comparison)
{
    const struct system *systems[] = {comparison->base, comparison->other};
    const struct named_text *lists[2];
    size_t counts[2];
    bool logs = false;
    for (size_t side = 0; side < 2; side++) {
        counts[side] = settings_of(results, systems[side], &lists[side]);
        logs = logs || first_run_of(results, systems[side])->foreign;
    }
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < counts[side]; i++) {
            const char *name = lists[side][i].name;
            const char *a = value_of(lists[0], counts[0], name),
                       *b = value_of(lists[1], counts[1], name);
            /* What another tool's log leaves unsaid is unknown, not different. */
            if (a && b ? side == 0 && strcmp(a, b) != 0 : !logs || !strcmp(name, "simulated"))
                results_warn(results, "%s differs: %.200s in %s, %.200s in %s", name,
                             a ? a : "unset", systems[0]->name, b ? b : "unset", systems[1]->name);
        }
}

static void note_method(struct long_text *text, const char *name, const char *a, const char *b)
{
    if (a && b && strcmp(a, b) != 0)
        long_text_add(text, "; ", "%s %s against %s", name, a, b);
}

static struct long_text difference_of(const struct series_pair *pair)
{
    const struct case_record *a = pair->base->first, *b = pair->other->first;
    struct long_text text = {""};
    if (a->ranks != b->ranks && a->ranks && b->ranks)
        long_text_add(&text, "; ", "rank count %" PRIu64 " against %" PRIu64 " ranks", a->ranks,
                      b->ranks);
    else if (a->ranks != b->ranks)
        long_text_add(&text, "; ", "one rank count is unknown (--log-ranks gives it)");
    note_method(&text, "placement", placement_name(a->placement), placement_name(b->placement));
    if (parameters_order(a, b)) {
        note_method(&text, "method", a->parameter_count ? describe_parameters(a).text : "default",
                    b->parameter_count ? describe_parameters(b).text : "default");
    } else {
        note_method(&text, "method: sync", a->sync, b->sync);
        note_method(&text, "method: buffers", a->buffers, b->buffers);
    }
    return text;
}

/* Kernels that follow each other and differ in the same way share a warning. */
static void warn_of_pairs(struct results *results, const struct comparison *comparison)
{
    enum { KERNELS_A_WARNING = 12 };
    const struct series_pair *const end = comparison->pairs + comparison->pair_count;
    for (const struct series_pair *pair = comparison->pairs, *next = pair; pair < end;
         pair = next) {
        const struct long_text difference = difference_of(pair);
        struct long_text kernels = {""};
        do
            long_text_add(&kernels, ", ", "%.40s", next->base->first->kernel);
        while (++next < end && next - pair < KERNELS_A_WARNING &&
               !strcmp(difference_of(next).text, difference.text));
        if (*difference.text)
            results_warn(results, "%s %s between %s and %s: %s", kernels.text,
                         next - pair > 1 ? "differ" : "differs", comparison->base->name,
                         comparison->other->name, difference.text);
    }
}

static void warn_of_leftovers(struct results *results, const struct system *system,
                              const struct system *partner, size_t compared)
{
    size_t count = 0;
    for (size_t i = 0; i < system->series_count; i++)
        count += system->series[i].count;
    if (count > compared)
        results_warn(
            results,
            "%zu of the %zu cases of %s are not compared: it or %s has no such measurement",
            count - compared, count, system->name, partner->name);
}

void warn_of_differences(struct results *results, const struct comparison *comparison)
{
    warn_of_settings(results, comparison);
    warn_of_pairs(results, comparison);
    warn_of_leftovers(results, comparison->base, comparison->other, comparison->case_count);
    warn_of_leftovers(results, comparison->other, comparison->base, comparison->case_count);
    if (comparison->failed)
        results_warn(results, "%s has failed cases: %zu", comparison->other->name,
                     comparison->failed);
}
