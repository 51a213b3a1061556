/* The trials of scripts/benchmarks/scan-power. */
#include "tests/unit/diagnosis/fabrics.h"

#include <stdlib.h>

static double percent(uint64_t part, uint64_t whole)
{
    return 100 * (double)part / (double)whole;
}

int main(int argc, char **argv)
{
    const uint64_t count = argc > 1 ? strtoull(argv[1], NULL, 10) : 2000,
                   first = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    puts(
        "| Faults | Has a finding | Faults named | Loses a healthy host | Has unsettled suspects | "
        "Mean time | Longest |\n|---|---|---|---|---|---|---|");
    for (size_t faults = 0; faults <= 2; faults++) {
        const struct score score = score_fabrics(first, count, faults, stderr);
        printf("| %zu | %.2f%% | ", faults, percent(score.with_findings, count));
        printf(faults ? "%.1f%%" : "-", percent(score.named, score.faults));
        printf(" | %.2f%% | %.1f%% | %.1f | %.1f |\n", percent(score.lost_a_host, count),
               percent(score.with_unsettled, count), score.typical, score.longest);
    }
    return 0;
}
