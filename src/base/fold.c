#include "base/fold.h"

#include <stdlib.h>

void write_folded(FILE *out, const int *numbers, size_t count)
{
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        const int step = first + 1 < count ? numbers[first + 1] - numbers[first] : 1;
        while (last + 1 < count && numbers[last + 1] - numbers[last] == step)
            last++;
        if (step > 1 && last == first + 1)
            last = first;
        fprintf(out, "%s%d", first ? "," : "", numbers[first]);
        if (last > first)
            fprintf(out, "-%d", numbers[last]);
        if (last > first && step > 1)
            fprintf(out, ":%d", step);
    }
}

bool folded_has(const char *text, int number)
{
    for (char *end = NULL;; text = end + 1) {
        const long first = strtol(text, &end, 10);
        const long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        const long step = *end == ':' ? strtol(end + 1, &end, 10) : 1;
        if (end > text && first >= 0 && step > 0 && number >= first && number <= last &&
            (number - first) % step == 0)
            return true;
        if (*end != ',')
            return false;
    }
}
