#include "run/job/progress.h"

#include "comm/library.h"
#include "system/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static struct {
    int terminal;
    uint64_t done, total;
    double due; /* NAN just after other output, which the launcher may not have passed on yet */
    bool visible;
} line = {.terminal = -1, .due = NAN};

void progress_start(void)
{
    line.terminal = SIMULATED ? -1 : terminal_open();
}

void progress_step(uint64_t done, uint64_t total)
{
    line.done = done;
    line.total = total;
}

void progress_show(double elapsed, const char *activity)
{
    if (isnan(line.due))
        line.due = elapsed + 1;
    if (line.terminal < 0 || elapsed < line.due)
        return;
    line.due = elapsed + 0.25;
    line.visible = true;
    dprintf(line.terminal, "\r\033[K[%" PRIu64 "/%" PRIu64 "] %.0f s  %.50s\r", line.done + 1,
            line.total, elapsed, activity);
}

void progress_clear(void)
{
    if (line.visible)
        dprintf(line.terminal, "\r\033[K");
    line.visible = false;
    line.due = NAN;
}
