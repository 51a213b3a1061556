/* One system against a baseline, for any kind of record: its rows, their writers, and the gate. */
#ifndef NETBENCH_ANALYZE_COMPARE_COMPARISON_H
#define NETBENCH_ANALYZE_COMPARE_COMPARISON_H

#include "analyze/limits/limit.h"
#include "analyze/model/kind.h"

/* What a row is of. The rows of one series of cases share a label. What does not apply is zeros. */
struct row_label {
    const char *name; /* a kernel, a call, a region */
    uint64_t ranks;
    enum quantity quantity;
    bool is_gated;
    const char *group, *statistic; /* "region", "slow-host"; "p99" */
    const struct case_record *base_series, *series;
    uint64_t base_calls, calls;
    const char *metric, *hosts[2];
};

/* The kind fills in all after `threshold`, in the results' arena, and warns of unlike set-ups. */
struct comparison {
    const struct record_kind *kind;
    const struct system *base, *other;
    double threshold; /* ratios this near to 1 are the same */
    struct compared *rows;
    size_t count;
    size_t common, wanted;     /* figures that both sides have, and that the baseline has */
    size_t failed;             /* figures of the other whose data was wrong */
    struct long_text failures; /* the first few of them */
};

/* Of each system that holds that kind against the first that does. They last as long as the
 * results. */
size_t compare_kind(struct results *results, const struct record_kind *kind, double threshold,
                    const struct comparison **list);

void note_failure(struct comparison *comparison, const char *what, const char *reason);

/* write.c */
void write_comparison_jsonl(FILE *out, const struct comparison *comparison);
void write_comparison_csv(FILE *out, const struct comparison *comparison, bool with_header);

/* setup.c: how a run was set up, without what is unknown. Kept in the arena. */
size_t setup_of(struct results *results, const struct run_record *run,
                const struct named_text **settings);
void warn_of_setups(struct results *results, const struct comparison *comparison);

/* gate.c: the one rule by which `check` and `compare` pass a system. */
bool gate_passes(size_t misses, uint64_t allowed, size_t failed, const struct run *unfinished);

struct gate {
    bool is_set;
    double share, slack; /* by which a figure may be slower */
    uint64_t allowed;
};

/* Says what is past the gate, and its verdict. */
bool comparison_passes(FILE *out, const struct gate *gate, const struct results *results,
                       const struct comparison *comparison);

#endif
