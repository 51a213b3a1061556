/* One system against a baseline, for any kind of record: its rows, their verdicts and writers. */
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

/* A count of things, and the names of the first few. All zeros is the empty one. */
struct tally {
    size_t count;
    struct long_text names;
};

void tally_add(struct tally *tally, const char *name);

/* The kernels together, in one range of sizes. */
struct suite_verdict {
    size_t series_count;
    double ratio;
    bool is_slower;
};

/* The kind fills in all after `threshold`, in the results' arena, and warns of unlike set-ups. */
struct comparison {
    const struct record_kind *kind;
    const struct system *base, *other;
    double threshold; /* ratios this near to 1 are the same */
    struct compared *rows;
    size_t count;
    size_t common, wanted;           /* figures that both sides have, and that the baseline has */
    size_t failed;                   /* figures of the other whose data was wrong, or zero */
    struct long_text failures;       /* the first few of them */
    struct tally missing;            /* what the baseline measured, and the other did not */
    struct tally lost_hosts;         /* of the baseline's scan, that the other's lacks */
    const struct system *unfinished; /* a side whose program never ran to its end */
    struct suite_verdict suite[RANGE_COUNT];
};

/* Of each system that holds that kind against the first that does. They last as long as the
 * results. */
size_t compare_kind(struct results *results, const struct record_kind *kind, double threshold,
                    const struct comparison **list);

void note_failure(struct comparison *comparison, const char *what, const char *reason);

/* verdicts.c, by the method of docs/gates.md. The rows of a series follow each other, smallest size
 * first, and no series bears on the verdicts of another. */
void judge_rows(struct compared *rows, size_t count, double threshold);
void judge_suite(struct comparison *comparison);

/* write.c */
void write_comparison_jsonl(FILE *out, const struct comparison *comparison);
void write_comparison_csv(FILE *out, const struct comparison *comparison, bool with_header);

/* setup.c: how a run was set up, without what is unknown. Kept in the arena. */
size_t setup_of(struct results *results, const struct run_record *run,
                const struct named_text **settings);
void warn_of_setups(struct results *results, const struct comparison *comparison);

/* "transport differs: ...", or "" unless both are known and do differ. */
struct long_text describe_unlike_transports(const struct results *results,
                                            const struct record_kind *kind, const struct system *a,
                                            const struct system *b);

#endif
