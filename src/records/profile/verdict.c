#include "records/profile/verdict.h"

#include <math.h>
#include <string.h>

/* As a share of the run: all the losses, below which MPI does not matter, and one that does. */
static const double negligible = 0.1, notable = 0.05;
/* Starting a message costs about as much as moving this many bytes, on most networks. */
static const double bytes_a_startup = 8192;
/* Hardly any network is slower, and shared memory is at least so many times as fast. */
static const double longest_startup = 250e-6, lowest_rate = 5e6, memory_advantage = 10;

const char *bound_name(enum bound bound)
{
    static const char *const names[BOUNDS] = {
        "unknown",  "computation", "imbalance",   "turns",        "small-messages",
        "transfer", "io",          "unexplained", "shared-cores", "other-calls"};
    return names[bound];
}

/* The POP metrics. False if the ranks' times are missing, or are of threads that overlap. */
static bool measure_work(const struct profile *profile, struct program_verdict *verdict)
{
    struct moments work = {0};
    verdict->is_on_one_host = profile->rank_count > 1;
    verdict->lacks_cores = profile->summary.preempted > 2 * negligible;
    for (size_t i = 0; i < profile->rank_count; i++) {
        const struct rank_record *rank = &profile->ranks[i];
        if (!(rank->mpi_seconds >= 0 && rank->mpi_seconds <= 1.001 * rank->seconds))
            return false;
        moments_add(&work, fmax(0, rank->seconds - rank->mpi_seconds - fmax(0, rank->spin_seconds)),
                    rank->rank);
        verdict->is_on_one_host =
            verdict->is_on_one_host && rank->host && !strcmp(rank->host, profile->ranks->host);
        verdict->run = fmax(verdict->run, rank->seconds);
    }
    verdict->most_work = work.max;
    verdict->mean_work = work.mean;
    verdict->slowest_rank = work.max_rank;
    verdict->load_balance = work.max > 0 ? work.mean / work.max : 1;
    verdict->communication = work.max / verdict->run;
    return verdict->run > 0 && work.count >= profile->summary.job_ranks;
}

/* The figures are then mostly of the one call that never returned. */
static bool has_hung(const struct profile *profile)
{
    for (size_t i = 0; i < profile->stop_count; i++)
        if (profile->stops[i].is_inside &&
            profile->stops[i].seconds > negligible * profile->summary.seconds)
            return true;
    return false;
}

static const struct call_record *category_of(const struct profile *profile, enum category wanted)
{
    static const struct call_record none = {.time.max_rank = -1};
    for (size_t i = 0; i < profile->category_count; i++)
        if (!strcmp(profile->categories[i].name, category_name(wanted)))
            return &profile->categories[i];
    return &none;
}

static bool is_of(const char *category, enum category wanted)
{
    return category && !strcmp(category, category_name(wanted));
}

static void count_operations(const struct profile *profile, struct program_verdict *verdict)
{
    for (size_t i = 0; i < profile->histogram_count; i++)
        if (!is_of(profile->histogram[i].category, CATEGORY_IO))
            verdict->operations += (double)profile->histogram[i].count;
    for (enum category category = 0; category < CATEGORY_OTHER; category++) {
        const struct call_record *sum = category_of(profile, category);
        verdict->bytes += (double)sum->bytes;
        if (!profile->histogram_count && category != CATEGORY_WAIT)
            verdict->operations += (double)sum->calls;
    }
    verdict->operations /= (double)profile->rank_count;
    verdict->bytes /= (double)profile->rank_count;
}

/* A rank's mean, as far as a trace or the barriers of --late-ranks saw it. */
static double seen_waiting(const struct profile *profile)
{
    double seconds = 0;
    for (size_t i = 0; profile->knows_waiting && i < profile->waiting_count; i++)
        seconds += profile->waiting[i].seconds / (double)profile->rank_count;
    for (size_t i = 0; !profile->knows_waiting && i < profile->category_count; i++)
        seconds += fmax(0, profile->categories[i].late.avg);
    return seconds;
}

static double take(double *left, double wanted)
{
    const double taken = fmin(*left, fmax(0, wanted));
    *left -= taken;
    return taken;
}

/* The run is the slowest rank's work and its time in MPI, which is shared out here. */
static void share_losses(const struct profile *profile, struct program_verdict *verdict)
{
    const struct call_record *io = category_of(profile, CATEGORY_IO);
    const double ranks = (double)profile->rank_count;
    double *losses = verdict->losses, left = verdict->run - verdict->most_work;
    losses[BOUND_IMBALANCE] = verdict->most_work - verdict->mean_work;
    /* The others wait for the rank that has most of it. */
    losses[BOUND_IO] = take(&left, fmax(io->time.max, io->time.avg));
    verdict->io_bytes = (double)io->bytes;
    verdict->io_rank = io->time.max > 1.5 * io->time.avg ? io->time.max_rank : -1;
    losses[BOUND_TURNS] = take(&left, seen_waiting(profile) - losses[BOUND_IMBALANCE] -
                                          fmax(0, losses[BOUND_IO] - io->time.avg));
    losses[BOUND_OTHER_CALLS] = take(&left, category_of(profile, CATEGORY_OTHER)->time.min);
    /* A rank can wait no longer than all the others work. */
    const double possible_waiting = profile->knows_waiting ? 0 : (ranks - 1) * verdict->mean_work;
    const double explained =
        (verdict->operations * longest_startup + verdict->bytes / lowest_rate) /
        (verdict->is_on_one_host ? memory_advantage : 1);
    enum bound rest = verdict->operations * bytes_a_startup > verdict->bytes ? BOUND_SMALL_MESSAGES
                                                                             : BOUND_TRANSFER;
    if (left > explained && (possible_waiting > left / 2 || !(verdict->operations > 0)))
        rest = BOUND_UNEXPLAINED;
    if (verdict->lacks_cores && verdict->is_on_one_host && left > explained)
        rest = BOUND_SHARED_CORES;
    losses[rest] = left;
    verdict->may_take_turns = fmin(left, possible_waiting) > notable * verdict->run;
}

static const char *category_of_call(const struct profile *profile, const char *call)
{
    for (size_t i = 0; i < profile->call_count; i++)
        if (!strcmp(profile->calls[i].name, call))
            return profile->calls[i].category;
    return NULL;
}

static double waiting_at(const struct profile *profile, const struct site_record *site)
{
    const struct long_text place = site_place(site);
    double seconds = 0;
    for (const struct waiting_record *one = profile->waiting;
         one < profile->waiting + profile->waiting_count; one++)
        if (!strcmp(one->call, site->call) && (!one->site || !strcmp(one->site, place.text)))
            seconds += one->seconds;
    return fmin(seconds, site->seconds) / (double)profile->rank_count;
}

/* How much of the verdict's loss shows at that site. */
static double loss_at(const struct profile *profile, const struct program_verdict *verdict,
                      const struct site_record *site)
{
    const char *category = category_of_call(profile, site->call);
    const double mean = site->seconds / (double)profile->rank_count;
    if (is_of(category, CATEGORY_IO) != (verdict->bound == BOUND_IO) ||
        (verdict->bound == BOUND_OTHER_CALLS && !is_of(category, CATEGORY_OTHER)))
        return 0;
    const double waiting = profile->knows_waiting ? waiting_at(profile, site) : 0;
    const double uneven = mean - fmax(0, site->time.min);
    switch (verdict->bound) {
    case BOUND_IMBALANCE:
        return waiting > 0 ? waiting : uneven;
    case BOUND_TURNS:
        return profile->knows_waiting ? waiting : mean;
    case BOUND_SMALL_MESSAGES:
    case BOUND_TRANSFER:
        return mean -
               (profile->knows_waiting ? waiting : fmin(uneven, verdict->losses[BOUND_IMBALANCE]));
    default:
        return mean;
    }
}

static void find_site(const struct profile *profile, struct program_verdict *verdict)
{
    double most = 0;
    for (size_t i = 0; i < profile->site_count; i++) {
        const struct site_record *site = &profile->sites[i];
        const double loss = site->seconds / (double)profile->rank_count > most
                                ? loss_at(profile, verdict, site)
                                : 0;
        if (loss > most) {
            most = loss;
            verdict->call = site->call;
            verdict->site = site_place(site);
        }
    }
}

static enum bound greatest_but(const struct program_verdict *verdict, enum bound other)
{
    enum bound best = BOUND_UNKNOWN;
    for (enum bound bound = BOUND_IMBALANCE; bound < BOUNDS; bound++)
        best = bound != other && verdict->losses[bound] > verdict->losses[best] ? bound : best;
    return best;
}

struct program_verdict judge_program(const struct profile *profile)
{
    struct program_verdict verdict = {BOUND_UNKNOWN};
    if (!measure_work(profile, &verdict) || has_hung(profile))
        return (struct program_verdict){BOUND_UNKNOWN};
    count_operations(profile, &verdict);
    share_losses(profile, &verdict);
    if (verdict.mean_work > (1 - negligible) * verdict.run) {
        verdict.bound = BOUND_COMPUTATION;
        return verdict;
    }
    verdict.bound = greatest_but(&verdict, BOUND_UNKNOWN);
    verdict.second = greatest_but(&verdict, verdict.bound);
    if (verdict.losses[verdict.second] < notable * verdict.run)
        verdict.second = BOUND_UNKNOWN;
    find_site(profile, &verdict);
    return verdict;
}
