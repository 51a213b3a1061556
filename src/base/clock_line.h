/* One clock in terms of another: an offset that drifts steadily. */
#ifndef NETBENCH_BASE_CLOCK_LINE_H
#define NETBENCH_BASE_CLOCK_LINE_H

/* When the local clock read `at`, the reference read `at + offset`. */
struct clock_offset {
    double at, offset;
};

/* With both points the same, there is no drift. */
struct clock_line {
    struct clock_offset first, last;
};

static inline double clock_to_reference(const struct clock_line *line, double local)
{
    const double span = line->last.at - line->first.at;
    const double drift = span > 0 ? (line->last.offset - line->first.offset) / span : 0;
    return local + line->last.offset + drift * (local - line->last.at);
}

#endif
