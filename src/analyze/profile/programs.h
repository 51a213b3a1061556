/* The profiles among the results. Those of one system are repeats of one program's run. */
#ifndef NETBENCH_ANALYZE_PROFILE_PROGRAMS_H
#define NETBENCH_ANALYZE_PROFILE_PROGRAMS_H

#include "analyze/model/kind.h"
#include "records/profile/record.h"

extern const struct record_kind profile_kind;

static inline struct profile *profile_of(const struct run *run)
{
    return run->part;
}

struct program {
    const char *name;
    size_t count;          /* of its runs; 0 if the system has no profile */
    const struct run *run; /* the middle one by length, which stands for them where one is needed */
};

struct program program_of(struct results *results, const struct system *system);

/* Works out the totals that a sparse file leaves out. */
void complete_profile(struct results *results, struct run *run);

/* The profile's histogram, and one range at the mean size for each call that moves data and is not
 * in it, sorted by call, communicator size and size. Returns their count. */
size_t operations_of(struct arena *arena, const struct run *run,
                     const struct histogram_record **operations);

/* 0 for empty messages, and n for a mean size from 2^(n-1) up to 2^n. */
enum { SIZE_RANGES = 52 };
size_t size_range_of(const struct histogram_record *bin);

/* For profile_kind, from read.c, show.c and charts.c. */
extern const struct record_type profile_types[];
void release_profile(void *part);
void show_profile(FILE *out, struct output_style style, struct results *results,
                  const struct run *run, bool first);
void add_program_charts(struct results *results, struct chart_list *list);

#endif
