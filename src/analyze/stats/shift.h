/* How far one sample lies above another, by Student's t-test. The values are logarithms of times,
 * so a difference is the logarithm of a ratio. */
#ifndef NETBENCH_ANALYZE_STATS_SHIFT_H
#define NETBENCH_ANALYZE_STATS_SHIFT_H

#include "base/base.h"

/* Copies of one file, and simulations, have no noise at all. They are given this much. */
#define MIN_DEVIATION 0.001

/* Launches are steady if they vary by no more than this, the odd ones apart. */
#define STEADY_DEVIATION 0.04

/* No launch that is nearer than this to the others is odd, however quiet they are. */
#define MIN_ODD_DISTANCE 0.2

/* The modes of one machine, such as two ranks on near cores or on far ones, are taken to lie less
 * than this ratio apart. */
#define MAX_MODE_RATIO 5.0

struct sample {
    double *values; /* sorted */
    size_t count;
};

struct shift {
    double difference; /* of the means */
    double deviation;  /* within a side, pooled; NAN with one value a side */
    size_t counts[2];
};

struct shift shift_of(struct sample base, struct sample other);

/* The same, without the odd launches. Those are far from their side's median, and fewer than half
 * of it. If too many of them look like the other side, none is odd: the machine has two modes.
 * `scratch` has room for both samples. */
struct shift shift_without_odd(struct sample base, struct sample other, double *scratch);

/* The chance of a difference this far from 0, in its own direction, if the true one were only
 * `margin` from it. It is 1 where the noise is unknown. */
double shift_p_value(struct shift shift, double margin);

double standard_error(struct shift shift);

/* The chance that Student's t passes this value. */
double student_tail(double t, size_t freedom);

#endif
