/* The cases of runs, as a kind of record: what its files offer each other. */
#ifndef NETBENCH_ANALYZE_CASES_CASES_H
#define NETBENCH_ANALYZE_CASES_CASES_H

#include "analyze/compare/comparison.h"
#include "analyze/draw/gnuplot.h"
#include "analyze/limits/checker.h"

extern const struct record_kind cases_kind;

/* compare.c, differences.c and compare_text.c */
void compare_cases(struct results *results, struct comparison *comparison);
void note_failed_cases(struct results *results, struct comparison *comparison);
void warn_of_unlike_cases(struct results *results, const struct comparison *comparison);
void write_case_tables(FILE *out, enum markup markup, const struct comparison *comparison);
void write_case_summary(FILE *out, enum markup markup, const struct comparison *comparison);

/* The rows of one series, at the sizes that both sides measured. */
struct series_pair {
    const struct case_record *base, *other;
    const struct compared *cases;
    size_t count;
};

/* Start from zeros. False after the last. */
bool next_pair(const struct comparison *comparison, struct series_pair *pair);

/* check.c. The second is "no kernel 'x'", with the one that was likely meant or those there are. */
enum limit_claim check_cases(struct checker *checker, struct error *error);
struct long_text describe_missing_kernel(const struct system *systems, size_t count,
                                         const char *name);

/* panels.c: in the order of their kinds. Each chart's subject is a struct panel. */
void add_panels(struct results *results, struct chart_list *request);

/* fit_text.c: the models of a system's links, as a table or as JSON Lines. */
void write_fits(FILE *out, struct output_style style, const struct system *system);

#endif
