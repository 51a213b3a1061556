#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_WORD = 63 };

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t rows, const char *b, size_t columns)
{
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            uint64_t best = i + j;
            if (i > 0 && j > 0)
                best = min_u64(min_u64(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + (alike(a[i - 1], b[j - 1]) ? 0U : 1U));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = min_u64(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    return cost[rows][columns];
}

void spelling_consider(struct spelling *spelling, const char *candidate)
{
    const size_t typed = strlen(spelling->typed), known = strlen(candidate);
    if (typed > LONGEST_WORD || known > LONGEST_WORD)
        return;
    /* A word that is cut short is one slip, however much is missing. */
    const bool begins_it =
        typed >= 3 && typed < known && !strncmp(spelling->typed, candidate, typed);
    const size_t distance = begins_it ? 1 : edit_distance(spelling->typed, typed, candidate, known);
    if (distance <= 1 + typed / 3 && (!spelling->nearest || distance < spelling->distance)) {
        spelling->nearest = candidate;
        spelling->distance = distance;
    }
}
