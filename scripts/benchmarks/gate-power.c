/* Prints the tables of docs/gates.md and docs/trends.md. */
#include "tests/unit/analyze/trials.h"

#include <stdlib.h>

static void write_gate_table(size_t count)
{
    static const size_t launches[] = {1, 2, 3, 5, 10, 20};
    static const char *const noises[] = {"real", "quiet", "odd"}, *const parts[] = {"every case",
                                                                                    "one kernel",
                                                                                    "one case"};
    static const struct trial trials[] = {
        {REAL_NOISE, 0, EVERY_CASE, 1},   {REAL_NOISE, 0, EVERY_CASE, 1.2},
        {REAL_NOISE, 0, EVERY_CASE, 1.5}, {REAL_NOISE, 0, EVERY_CASE, 2},
        {REAL_NOISE, 0, ONE_KERNEL, 2},   {REAL_NOISE, 0, ONE_CASE, 10},
        {QUIET_NOISE, 0, EVERY_CASE, 1},  {QUIET_NOISE, 0, ONE_KERNEL, 1.1},
        {QUIET_NOISE, 0, ONE_CASE, 1.2},  {ODD_NOISE, 0, EVERY_CASE, 1},
        {ODD_NOISE, 0, ONE_KERNEL, 1.2}};
    puts("| Launches | Slowdown | 1 a side | 2 | 3 | 5 | 10 | 20 "
         "|\n|---|---|---|---|---|---|---|---|");
    for (size_t t = 0; t < LENGTH(trials); t++) {
        struct trial trial = trials[t];
        printf("| %s | %s |", noises[trial.noise],
               trial.factor > 1 ? text_of("%s, %gx", parts[trial.slowed], trial.factor).text
                                : "none");
        for (size_t i = 0; i < LENGTH(launches); i++) {
            trial.launches = launches[i];
            const struct shares shares = try_gate(trial, count);
            printf(" %.1f (%.0f) |", 100 * shares.of[OUTCOME_FAIL], 100 * shares.of[OUTCOME_PASS]);
        }
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    const size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000;
    write_gate_table(count);
    return 0;
}
