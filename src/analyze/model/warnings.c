/* What a command has to say beside its answer. */
#include "analyze/model/results.h"

#include <stdarg.h>
#include <string.h>

void results_add_warning(struct results *results, struct warning warning)
{
    enum { MAX_SEARCHED = 1000 };
    for (size_t i = 0; !warning.is_detail && i < min_u64(results->warning_count, MAX_SEARCHED); i++)
        if (results->warnings[i].kind == warning.kind &&
            !strcmp(results->warnings[i].text, warning.text))
            return;
    warning.text = arena_text(&results->arena, warning.text);
    APPEND(results->warnings, results->warning_count, warning);
}

PRINTF_LIKE(3, 0)
static void add(struct results *results, bool is_note, const char *format, va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    results_add_warning(results, (struct warning){text, format, is_note});
}

void results_warn(struct results *results, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(results, false, format, arguments);
    va_end(arguments);
}

void results_note(struct results *results, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(results, true, format, arguments);
    va_end(arguments);
}

/* One warning for each kind, which counts the others. */
static size_t list_kinds(const struct results *results, struct warning *kinds)
{
    size_t count = 0;
    for (size_t i = 0; i < results->warning_count; i++) {
        const struct warning *one = &results->warnings[i];
        size_t kind = 0;
        while (kind < count && kinds[kind].kind != one->kind)
            kind++;
        if (kind < count)
            kinds[kind].more++;
        else if (!one->is_detail)
            kinds[count++] = *one;
    }
    return count;
}

size_t fold_warnings(struct results *results, bool verbose, const struct warning **list)
{
    enum { FEW_OF_A_KIND = 3, FEW_LINES = 8 };
    struct warning *kinds = arena_array(&results->arena, results->warning_count, sizeof *kinds);
    struct warning *lines = arena_array(&results->arena, results->warning_count, sizeof *lines);
    const size_t kind_count = list_kinds(results, kinds);
    size_t unfolded = 0, count = 0;
    for (size_t k = 0; k < kind_count; k++)
        unfolded += kinds[k].more < FEW_OF_A_KIND ? kinds[k].more + 1 : 1;
    for (size_t i = 0; verbose && i < results->warning_count; i++)
        if (results->warnings[i].is_detail)
            lines[count++] = results->warnings[i];
    for (int turn = 0; turn < 3; turn++)
        for (const struct warning *kind = kinds; kind < kinds + kind_count; kind++) {
            if ((kind->leads ? 0 : kind->is_note ? 1 : 2) != turn)
                continue;
            const bool folds = !verbose && (kind->more >= FEW_OF_A_KIND || unfolded > FEW_LINES);
            for (size_t i = 0; !folds && i < results->warning_count; i++)
                if (results->warnings[i].kind == kind->kind)
                    lines[count++] = results->warnings[i];
            if (folds)
                lines[count++] = *kind;
        }
    *list = lines;
    return count;
}
