#include "run/suite/selection.h"

#include "base/spelling.h"
#include "cli/commands.h"
#include "plan/kernel_facts.h"

#include <string.h>
#include <strings.h>

static void add(struct selection *selection, const struct kernel *kernel)
{
    for (size_t i = 0; i < selection->count; i++)
        if (selection->kernels[i] == kernel)
            return;
    selection->kernels[selection->count++] = kernel;
}

static bool refuse_word(const char *word, struct error *error)
{
    if (command_find(word))
        return FAIL(error, "'%s' is a command, and comes first: netbench %s ...", word, word);
    if (!strcmp(word, "help"))
        return FAIL(error, "help is an option: netbench --help, or netbench COMMAND --help");
    if (strchr(word, ','))
        return FAIL(error, "'%.60s' is not a kernel: put spaces between kernels, not commas", word);
    if (!strcasecmp(word, "latency"))
        return FAIL(error, "unknown kernel '%s': did you mean pingpong?", word);
    struct spelling spelling = {.typed = word};
    const struct kernel *kernel = NULL;
    for (size_t i = 0; (kernel = kernel_at(i)); i++) {
        spelling_consider(&spelling, kernel->name);
        spelling_consider(&spelling, kernel->group);
    }
    for (size_t i = 0; i < command_count; i++)
        spelling_consider(&spelling, commands[i].name);
    for (const struct kernel_facts *row = kernel_table; row->name; row++)
        for (size_t i = 0; i < MAX_ALIASES && row->aliases[i]; i++)
            spelling_consider(&spelling, row->aliases[i]);
    if (spelling.nearest)
        return FAIL(error, "unknown kernel or command '%.60s': did you mean %s?", word,
                    spelling.nearest);
    return FAIL(error, "unknown kernel or command '%.60s': 'netbench list' names the kernels",
                word);
}

static bool add_word(struct selection *selection, const char *word, struct error *error)
{
    bool found = false;
    const struct kernel *kernel = NULL;
    for (size_t i = 0; (kernel = kernel_at(i)); i++)
        if (!strcasecmp(word, kernel->name) || !strcasecmp(word, kernel->group) ||
            !strcasecmp(word, "all")) {
            add(selection, kernel);
            found = true;
        }
    const char *ours = found ? NULL : kernel_for_alias(word);
    if (ours && (kernel = kernel_named(ours))) {
        add(selection, kernel);
        found = true;
    }
    return found || refuse_word(word, error);
}

bool selection_takes(const struct selection *selection, unsigned settings)
{
    for (size_t i = 0; i < selection->count; i++)
        if (selection->kernels[i]->settings & settings)
            return true;
    return false;
}

bool kernel_scales(const struct kernel *kernel)
{
    return kernel->team == TEAM_ALL && !(kernel->traits & HAPPENS_ONCE);
}

/* Takes the next digit of `combination`, in the base of the list's length. */
static uint64_t pick(const struct size_list *list, uint64_t *combination)
{
    const uint64_t value = list->bytes[*combination % list->count];
    *combination /= list->count;
    return value;
}

/* False if the kernel has fewer combinations than that. */
static bool choose_variant(const struct run_options *options, const struct kernel *kernel,
                           uint64_t combination, struct variant *variant, int *ranks)
{
    *ranks = options->ranks.count && kernel_scales(kernel)
                 ? (int)pick(&options->ranks, &combination)
                 : 0;
    *variant = default_variant(kernel);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        struct size_list defaults;
        setting_defaults(setting, &defaults);
        /* Among several defaults, none goes without saying. */
        const bool sweeps = defaults.count > 1;
        const struct size_list *list = &options->settings[setting];
        if (!(kernel->settings & 1U << setting) || (!list->count && !sweeps))
            continue;
        const uint64_t value = pick(list->count ? list : &defaults, &combination);
        if (value != variant->value[setting] || sweeps)
            variant->recorded |= 1U << setting;
        variant->value[setting] = value;
    }
    if (variant->value[SETTING_OP] >= OP_BAND && !options->settings[SETTING_DATATYPE].count &&
        variant->value[SETTING_DATATYPE] == TYPE_FLOAT) {
        variant->value[SETTING_DATATYPE] = TYPE_INT;
        variant->recorded |= TAKES(DATATYPE);
    }
    return combination == 0;
}

bool selection_next(const struct selection *selection, struct series_cursor *cursor,
                    struct series_plan *series, int *ranks)
{
    for (; cursor->kernel < selection->count; cursor->kernel++, cursor->combination = 0) {
        const struct kernel *kernel = selection->kernels[cursor->kernel];
        struct variant variant;
        if (choose_variant(selection->options, kernel, cursor->combination++, &variant, ranks)) {
            series_define(series, kernel, &variant, &selection->options->sizes);
            return true;
        }
    }
    return false;
}

static bool check_series(const struct selection *selection, struct error *error)
{
    struct series_cursor cursor = {0};
    struct series_plan series;
    size_t count = 0, runnable = 0;
    for (int ranks = 0; selection_next(selection, &cursor, &series, &ranks);) {
        if (++count > MAX_SERIES)
            return FAIL(error, "these kernels and settings make more than the limit of %d series",
                        MAX_SERIES);
        if (series.skipped)
            error_set(error, "%s: %s", series.kernel->name, series.reason.text);
        runnable += !series.skipped;
    }
    return runnable > 0;
}

bool selection_make(struct selection *selection, const struct run_options *options,
                    char *const *words, size_t word_count, struct error *error)
{
    selection->options = options;
    selection->count = 0;
    for (size_t i = 0; i < word_count; i++)
        if (!add_word(selection, words[i], error))
            return false;
    const struct kernel *kernel = NULL;
    for (size_t i = 0; word_count == 0 && (kernel = kernel_at(i)); i++)
        if (kernel->traits & IN_DEFAULT_SUITE)
            add(selection, kernel);
    return check_series(selection, error);
}
