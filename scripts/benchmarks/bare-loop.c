/* Alternates netbench's 8-byte pingpong, driver and all, with a loop written by hand, inside one
 * job. Launches differ far more than the two do, so only this shows the harness's own cost. */
#include "bench/registry.h"
#include "run/measure/driver.h"

enum { TURNS = 600, SAMPLES = 6, ITERATIONS = 200, BYTES = 8 };

static double bare_sample(int rank, int iterations)
{
    static _Alignas(4096) char send[4096], receive[4096];
    const double start = MPI_Wtime();
    if (rank == 0)
        for (int i = 0; i < iterations; i++) {
            MPI_Send(send, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
            MPI_Recv(receive, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    else
        for (int i = 0; i < iterations; i++) {
            MPI_Recv(receive, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Send(send, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        }
    return (MPI_Wtime() - start) / (2 * iterations);
}

static double bare_median(int rank)
{
    double samples[SAMPLES];
    bare_sample(rank, ITERATIONS);
    for (size_t i = 0; i < SAMPLES; i++)
        samples[i] = bare_sample(rank, ITERATIONS);
    sort_values(samples, SAMPLES);
    return sorted_median(samples, SAMPLES);
}

static double harness_median(const struct job *job, const struct team *team,
                             const struct series_plan *series)
{
    struct method method = default_method();
    method.limits.samples = SAMPLES;
    method.iterations = ITERATIONS;
    struct measurement measurement;
    measure_series(job, team, series, &method, &measurement);
    const double median = measurement.records[0].time.median;
    measurement_free(&measurement);
    return median;
}

int main(void)
{
    static const struct job_options options = {.timeout = 60};
    static struct series_plan series;
    static double bare[TURNS], ratios[TURNS];
    struct job job;
    job_start(&job, &options, false);
    struct team team = team_form(&job, (const int[]){0, 1}, 2);
    const struct kernel *kernel = kernel_named("pingpong");
    const struct variant variant = default_variant(kernel);
    series_define(&series, kernel, &variant, &(struct size_list){1, {BYTES}});
    for (size_t turn = 0; turn < TURNS; turn++) {
        bare[turn] = bare_median(job.rank);
        ratios[turn] = harness_median(&job, &team, &series) / bare[turn];
    }
    sort_values(bare, TURNS);
    sort_values(ratios, TURNS);
    const struct interval interval = sorted_median_interval(ratios, TURNS);
    if (job.rank == 0)
        printf("bare loop %s, netbench over it %.4f (95%% interval %.4f to %.4f)\n",
               format_time(sorted_median(bare, TURNS)).text, sorted_median(ratios, TURNS),
               interval.low, interval.high);
    team_free(&team);
    return job_finish(&job, EXIT_FINE);
}
