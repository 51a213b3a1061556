#include "run/job/watchdog.h"

#include "base/random.h"
#include "comm/library.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* Everything that the signal handler needs is made ready beforehand. */
static struct {
    int rank;
    double turn, last_turn;
    const char *host;
    double seconds, slack, unfed;
    int status;
    const struct results_file *note_file;
    char whereabouts[1024], limit[64], note[2048], cause[400];
    volatile sig_atomic_t in_kernel, resumed;
} watchdog = {.host = "this host"};

static void pause_for(double seconds)
{
    const time_t whole = (time_t)seconds;
    const struct timespec pause = {whole, (long)((seconds - (double)whole) * 1e9)};
    nanosleep(&pause, NULL);
}

/* Ranks take turns, and the first to exit ends the job. In a large one the turns are shuffled and
 * start far apart, so that only a few speak, however many are stuck and whichever they are. */
static double turn_of(int rank, int ranks)
{
    if (ranks < 100)
        return rank * 0.05;
    const uint64_t place =
        rank < ranks ? shuffled((uint64_t)rank, (uint64_t)ranks, 0) : (uint64_t)ranks;
    return 5 * log1p((double)place) / log1p(ranks);
}

static bool put(int descriptor, const char *text)
{
    return write(descriptor, text, strlen(text)) >= 0;
}

static void note_resumption(int signal_number)
{
    (void)signal_number;
    watchdog.resumed = true;
}

static void on_alarm(int signal_number)
{
    (void)signal_number;
    /* A job that was suspended has not hung. Another thread may be taking its SIGCONT. */
    pause_for(0.05);
    if (watchdog.resumed) {
        watchdog.resumed = false;
        alarm((unsigned)watchdog.seconds + 1);
        return;
    }
    if (*watchdog.note)
        results_file_last_words(watchdog.note_file, watchdog.note);
    if (!*watchdog.cause)
        pause_for(watchdog.turn + (watchdog.in_kernel ? 0 : 1.5 + watchdog.last_turn));
    char line[sizeof watchdog.whereabouts + sizeof watchdog.cause + 256];
    char *end = stpcpy(stpcpy(line, "netbench: watchdog: "), watchdog.whereabouts);
    end = stpcpy(end, watchdog.in_kernel ? " has been stuck for " : " has been waiting for ");
    end = stpcpy(stpcpy(end, watchdog.limit), watchdog.cause);
    stpcpy(end, "; ending the job (--timeout sets the limit)\n");
    put(STDERR_FILENO, line);
    pause_for(0.5); /* for the other ranks' timers, and the note */
    _exit(watchdog.status);
}

static void set_timer(double seconds)
{
    const time_t whole = (time_t)seconds;
    const struct itimerval timer = {
        .it_value = {whole, (suseconds_t)((seconds - (double)whole) * 1e6)}};
    if (!SIMULATED)
        setitimer(ITIMER_REAL, &timer, NULL);
}

void watchdog_identify(int rank, int ranks, const char *host)
{
    watchdog.rank = rank;
    watchdog.turn = turn_of(rank, ranks);
    watchdog.last_turn = turn_of(ranks, ranks);
    watchdog.host = host;
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    if (!SIMULATED) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART},
                  NULL);
        sigaction(SIGCONT,
                  &(struct sigaction){.sa_handler = note_resumption, .sa_flags = SA_RESTART}, NULL);
        sigprocmask(SIG_UNBLOCK, &alarms, NULL);
    }
}

void watchdog_watch(double seconds, enum exit_status status, const char *format, ...)
{
    watchdog.seconds = seconds;
    watchdog.slack = fmin(seconds / 16, 0.25);
    watchdog.status = (int)status;
    set_timer(seconds + watchdog.slack);
    *watchdog.note = *watchdog.cause = 0;
    char activity[640];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(activity, sizeof activity, format, arguments);
    va_end(arguments);
    snprintf(watchdog.whereabouts, sizeof watchdog.whereabouts, "%s: rank %d on %.256s", activity,
             watchdog.rank, watchdog.host);
    snprintf(watchdog.limit, sizeof watchdog.limit, "%g s", seconds);
}

static struct {
    pthread_t thread;
    sem_t cancelled;
    bool started;
    struct timespec due;
    char line[sizeof watchdog.whereabouts + 256];
} warning;

static void *warn(void *unused)
{
    if (sem_timedwait(&warning.cancelled, &warning.due) != 0 && errno == ETIMEDOUT)
        put(STDERR_FILENO, warning.line);
    return unused;
}

void watchdog_warn_after(double seconds)
{
    enum { RANKS_THAT_WARN = 4 };
    if (SIMULATED || watchdog.rank >= RANKS_THAT_WARN)
        return;
    sem_init(&warning.cancelled, 0, 0);
    clock_gettime(CLOCK_REALTIME, &warning.due);
    const double due = (double)warning.due.tv_nsec / 1e9 + seconds;
    warning.due = (struct timespec){warning.due.tv_sec + (time_t)due, (long)(fmod(due, 1) * 1e9)};
    snprintf(
        warning.line, sizeof warning.line,
        "netbench: warning: %s has been waiting for %g s. A large job can need minutes; a small "
        "one has a host or a network that does not answer. It gives up after %s\n",
        watchdog.whereabouts, seconds, watchdog.limit);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    warning.started = pthread_create(&warning.thread, NULL, warn, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void watchdog_cancel_warning(void)
{
    if (warning.started && sem_post(&warning.cancelled) == 0)
        pthread_join(warning.thread, NULL);
    warning.started = false;
}

void watchdog_leave_note(const struct results_file *file, const char *line)
{
    watchdog.note_file = file;
    if (strlen(line) < sizeof watchdog.note)
        stpcpy(watchdog.note, line);
}

void watchdog_feed(double seconds)
{
    watchdog.unfed += seconds;
    if (watchdog.unfed < watchdog.slack / 2)
        return;
    watchdog.unfed = 0;
    set_timer(watchdog.seconds + watchdog.slack);
}

void watchdog_in_kernel(bool inside)
{
    watchdog.in_kernel = inside;
}

void watchdog_add_cause(const char *cause)
{
    if (cause && !*watchdog.cause)
        snprintf(watchdog.cause, sizeof watchdog.cause, ", after an error (%.360s)", cause);
}

void watchdog_rest(void)
{
    set_timer(0);
}

const char *watchdog_whereabouts(void)
{
    return watchdog.whereabouts;
}
