#include "profile/state/clock.h"

#include "system/sysfile.h"

#include <string.h>

bool clock_is_tsc;
static double seconds_a_tick = 1e-9;

enum { CALIBRATION_NANOSECONDS = 2000000 };

double clock_seconds(uint64_t ticks)
{
    return (double)ticks * seconds_a_tick;
}

/* The tightest of several tries, since any one may be interrupted. */
struct instant clock_read_both(void)
{
    struct instant best = {0};
    uint64_t tightest = UINT64_MAX;
    for (int attempt = 0; attempt < 16; attempt++) {
        const uint64_t before = clock_ticks(), nanoseconds = monotonic_nanoseconds();
        const uint64_t width = clock_ticks() - before;
        if (width <= tightest) {
            tightest = width;
            best = (struct instant){before + width / 2, nanoseconds};
        }
    }
    return best;
}

/* The kernel stops offering the counter as a clock source if it finds processors out of step. */
static bool tsc_is_invariant(const char *root)
{
    char flags[4096], sources[256];
    return sysfile_field(flags, sizeof flags, "flags", "%s/proc/cpuinfo", root) &&
           strstr(flags, "constant_tsc") && strstr(flags, "nonstop_tsc") &&
           (!sysfile_line(sources, sizeof sources,
                          "%s/sys/devices/system/clocksource/clocksource0/available_clocksource",
                          root) ||
            strstr(sources, "tsc"));
}

void clock_choose(const char *root)
{
#ifdef __x86_64__
    const bool has_tsc = true;
#else
    const bool has_tsc = false;
#endif
    clock_is_tsc = has_tsc && tsc_is_invariant(root);
    if (!clock_is_tsc)
        return;
    const struct instant first = clock_read_both();
    while (monotonic_nanoseconds() - first.nanoseconds < CALIBRATION_NANOSECONDS)
        continue;
    const struct instant last = clock_read_both();
    seconds_a_tick =
        1e-9 * (double)(last.nanoseconds - first.nanoseconds) / (double)(last.ticks - first.ticks);
}
