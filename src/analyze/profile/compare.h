/* One program's profiles against another's: the whole run, categories, calls and regions. */
#ifndef NETBENCH_ANALYZE_PROFILE_COMPARE_H
#define NETBENCH_ANALYZE_PROFILE_COMPARE_H

#include "analyze/cases/compare.h"
#include "analyze/profile/items.h"
#include "base/table.h"

struct change {
    enum item_kind kind;
    const char *name;
    uint64_t base_calls, calls; /* in the middle repeat */
    /* Where only one side has the item, the other's time and count are 0 and the ratio is NAN. */
    struct compared compared;
};

struct profile_comparison {
    const struct program *base, *other;
    const struct change *changes; /* by kind, and then the largest difference first */
    size_t count;
};

/* Verdicts are reached as for cases. The result is kept in the results' arena, and how the two
 * set-ups differ is added to their warnings. */
struct profile_comparison compare_profiles(struct results *results, const struct program *base,
                                           const struct program *other, double threshold);

void write_changes(FILE *out, enum markup markup, const struct profile_comparison *comparison);
void write_changes_csv(FILE *out, const struct profile_comparison *comparison, bool header);
void write_changes_jsonl(FILE *out, const struct profile_comparison *comparison);

#endif
