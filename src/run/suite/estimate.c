#include "run/suite/estimate.h"

#include "run/job/progress.h"
#include "run/measure/driver.h"

#include <math.h>

/* Follows the driver: a case is validated, calibrated, and then visited for a few rounds. */
static double case_seconds(const struct run_estimate *estimate, unsigned traits, uint64_t bytes)
{
    const struct sampler_limits limits = default_method().limits;
    const double latency = estimate->latency, transfer = (double)bytes * estimate->byte_seconds;
    const double window = traits & WINDOWED ? (double)calibrate_window(transfer, 2 * latency) : 1;
    const double iteration = 2 * latency + transfer * (traits & ROUND_TRIP ? 2 : window);
    const double visit = 2 * iteration + latency; /* a lead-in, a sample and a reduction */
    const double preparing = iteration + latency + visit;
    const double rounds = ceil((limits.most_seconds - visit) / visit);
    return preparing + visit * fmin(fmax(rounds, 1), INTERVAL_MIN_COUNT);
}

static double run_seconds(const struct run_estimate *estimate, const struct selection *selection)
{
    struct series_plan series;
    struct series_cursor cursor = {0};
    double seconds = 0;
    for (int ranks = 0; selection_next(selection, &cursor, &series, &ranks);)
        for (size_t i = 0; !series.skipped && i < series.sizes.count; i++)
            seconds += case_seconds(estimate, series.kernel->traits, series.sizes.bytes[i]);
    return seconds;
}

void estimate_take(struct run_estimate *estimate, const struct selection *selection,
                   const struct case_record *record)
{
    /* One figure may have met a stall, and a small message rides on a shaped link's burst. */
    const uint64_t least_figures = 3, least_bytes = 256 * KIB;
    const double long_run = 60;
    const struct run_options *options = selection->options;
    if (estimate->told || record->status != CASE_OK || options->job.budget > 0 || options->samples)
        return;
    const double window = (double)max_u64(record->window, 1);
    const double latency = record->time.median * (record->window ? window / 2 : 1);
    estimate->latency = estimate->figures++ ? fmin(estimate->latency, latency) : latency;
    const bool shows_rate = record->bytes >= least_bytes;
    if (shows_rate)
        estimate->byte_seconds =
            fmax(record->time.median - estimate->latency / window, 0) / (double)record->bytes;
    if (!shows_rate && estimate->figures != least_figures)
        return;
    const double seconds = run_seconds(estimate, selection);
    if (seconds < long_run)
        return;
    estimate->told = true;
    progress_clear();
    fprintf(stderr,
            "netbench: warning: %s took %s at %s, so this run will take %s %.0f min: --budget 30s "
            "would end it in 30 s, and --sizes would leave out the large messages\n",
            record->kernel, format_time(record->time.median).text, format_size(record->bytes).text,
            shows_rate ? "about" : "at least",
            shows_rate ? round(seconds / 60) : floor(seconds / 60));
}
