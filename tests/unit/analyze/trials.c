#include "tests/unit/analyze/trials.h"

#include "tests/unit/base/noise.h"

#include <stdlib.h>
#include <string.h>

const struct launches *real_launches(void)
{
    static struct launches real;
    static char text[1 << 17];
    if (real.kernel_count)
        return &real;
    FILE *in = fopen("tests/fixtures/launches.txt", "r");
    if (!in || !fread(text, 1, sizeof text - 1, in) || fclose(in))
        abort();
    char *rest = text;
    for (size_t i = 0; i < SUITE_CASES; i++) {
        char *line = strsep(&rest, "\n");
        const char *kernel = strsep(&line, " ");
        if (!line)
            abort();
        if (!i || strcmp(kernel, real.labels[real.kernel_count - 1].name) != 0)
            real.labels[real.kernel_count++] = (struct row_label){kernel, 2, QUANTITY_TIME, true};
        real.kernels[i] = real.kernel_count - 1;
        real.bytes[i] = strtoull(line, &line, 10);
        for (size_t launch = 0; launch < SUITE_LAUNCHES; launch++)
            real.times[launch][i] = strtod(line, &line) * 1e-9;
    }
    return &real;
}

void draw_launches(enum noise noise, size_t count, double (*times)[SUITE_CASES], uint64_t *seed)
{
    const struct launches *real = real_launches();
    const uint64_t order = random_next(seed);
    for (size_t launch = 0; launch < count; launch++) {
        const bool is_odd = noise == ODD_NOISE && random_uniform(seed) < 0.2;
        const double shared =
            exp(0.02 * random_normal(seed)) * (is_odd ? 1.5 + 1.5 * random_uniform(seed) : 1);
        const double *drawn = real->times[shuffled(launch, SUITE_LAUNCHES, order)];
        for (size_t i = 0; i < SUITE_CASES; i++)
            times[launch][i] = noise == REAL_NOISE
                                   ? drawn[i]
                                   : real->times[0][i] * shared * exp(0.02 * random_normal(seed));
    }
}

static enum outcome try_once(struct trial trial, uint64_t *seed)
{
    static double times[SUITE_LAUNCHES][SUITE_CASES];
    static struct repeat repeats[SUITE_CASES][SUITE_LAUNCHES];
    static struct compared rows[SUITE_CASES];
    const struct launches *real = real_launches();
    const size_t n = trial.launches, kernel = random_next(seed) % real->kernel_count,
                 chosen = random_next(seed) % SUITE_CASES;
    draw_launches(trial.noise, 2 * n, times, seed);
    for (size_t i = 0; i < SUITE_CASES; i++) {
        const bool slowed = trial.slowed == EVERY_CASE ||
                            (trial.slowed == ONE_KERNEL ? real->kernels[i] == kernel : i == chosen);
        double values[SUITE_LAUNCHES];
        for (size_t launch = 0; launch < 2 * n; launch++) {
            values[launch] = times[launch][i] * (slowed && launch >= n ? trial.factor : 1);
            repeats[i][launch] = (struct repeat){launch, values[launch]};
        }
        rows[i] = (struct compared){&real->labels[real->kernels[i]],
                                    real->bytes[i],
                                    false,
                                    estimate_of(values, n),
                                    estimate_of(values + n, n),
                                    .repeats = {repeats[i], repeats[i] + n}};
        compare_samples(&rows[i], values, values + n);
    }
    struct comparison comparison = {.threshold = 0.05, .rows = rows, .count = SUITE_CASES};
    judge_rows(rows, SUITE_CASES, comparison.threshold);
    judge_suite(&comparison);
    return apply_gate(&(struct gate){true, 0.05}, &comparison, NULL).outcome;
}

struct shares try_gate(struct trial trial, size_t count)
{
    struct shares shares = {{0}};
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++)
        shares.of[try_once(trial, &seed)] += 1 / (double)count;
    return shares;
}
