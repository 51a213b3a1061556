#include "analyze/stats/shift.h"

#include "base/statistics.h"

#include <math.h>

/* With a whole number of degrees of freedom, the distribution is a finite series in the cosine of
 * atan(t / sqrt(freedom)). */
double student_tail(double t, size_t freedom)
{
    const double angle = atan(t / sqrt((double)freedom)), cosine = cos(angle);
    const size_t odd = freedom % 2;
    double sum = 0, term = odd ? cosine : 1;
    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    const double within = odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return fmax(0, (1 - within) / 2);
}

struct shift shift_of(struct sample base, struct sample other)
{
    const struct sample sides[] = {base, other};
    struct moments moments[2] = {{0}};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            moments_add(&moments[side], sides[side].values[i], 0);
    const size_t total = base.count + other.count;
    const double squares = moments[0].squared_deviations + moments[1].squared_deviations;
    return (struct shift){moments[1].mean - moments[0].mean,
                          total > 2 ? fmax(sqrt(squares / (double)(total - 2)), MIN_DEVIATION)
                                    : (double)NAN,
                          {base.count, other.count}};
}

/* Five standard deviations, as the median distance from the sides' medians estimates them. */
static double odd_distance(const struct sample *sides, const double *medians, double *scratch)
{
    size_t count = 0;
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            if (2 * i + 1 != sides[side].count)
                scratch[count++] = fabs(sides[side].values[i] - medians[side]);
    sort_values(scratch, count);
    return fmax(MIN_ODD_DISTANCE, count ? 5 * 1.4826 * scratch[(count - 1) / 2] : 0);
}

struct shift shift_without_odd(struct sample base, struct sample other, double *scratch)
{
    /* Disturbances slow a launch down. So a fast one is odd only among many. */
    enum { MIN_FOR_A_FAST_ONE = 5 };
    struct sample sides[] = {base, other};
    const double medians[] = {sorted_median(base.values, base.count),
                              sorted_median(other.values, other.count)};
    const double far = odd_distance(sides, medians, scratch), gap = fabs(medians[1] - medians[0]);
    size_t alike = 0;
    for (size_t side = 0; side < 2; side++) {
        struct sample *kept = &sides[side];
        for (const size_t count = kept->count; 2 * (kept->count - 1) > count; kept->count--) {
            double odd = kept->values[kept->count - 1];
            if (odd - medians[side] <= far) {
                if (count < MIN_FOR_A_FAST_ONE || medians[side] - *kept->values <= far)
                    break;
                odd = *kept->values++;
            }
            alike += fabs(odd - medians[!side]) < gap / 2;
        }
    }
    const size_t launches_for_one = gap > log(MAX_MODE_RATIO) ? 5 : 8;
    return alike * launches_for_one <= base.count + other.count ? shift_of(sides[0], sides[1])
                                                                : shift_of(base, other);
}

double standard_error(struct shift shift)
{
    return shift.deviation * sqrt(1 / (double)shift.counts[0] + 1 / (double)shift.counts[1]);
}

double shift_p_value(struct shift shift, double margin)
{
    return isfinite(shift.deviation)
               ? student_tail((fabs(shift.difference) - margin) / standard_error(shift),
                              shift.counts[0] + shift.counts[1] - 2)
               : 1;
}
