/* A program that sets a handler is given ours as the old one, and may later call it or put it back.
 * So each of the program's actions has a handler of its own in front of it, which stands for it. */
#include "profile/report/signals.h"

#include "profile/report/rescue.h"
#include "profile/state/job.h"

#include <errno.h>

enum { ACTION_LIMIT = 8 };

static struct watched_signal {
    int number;
    enum ending_cause cause;
    struct sigaction actions[ACTION_LIMIT]; /* the program's */
    size_t count;
} watched[] = {{SIGTERM, CAUSE_SIGTERM}, {SIGINT, CAUSE_SIGINT}};

static atomic_bool is_ending;

static size_t handler_in(const struct sigaction *action);

static void handle(size_t which, int number, siginfo_t *info, void *context)
{
    const struct watched_signal *one = &watched[number == SIGINT];
    const struct sigaction *theirs = &one->actions[which];
    const int program_errno = errno;
    struct sigaction now;
    sigaction(number, NULL, &now);
    rescue_ask(one->cause, theirs->sa_handler != SIG_DFL);
    errno = program_errno;
    if (theirs->sa_handler != SIG_DFL) {
        if (theirs->sa_flags & SA_SIGINFO)
            theirs->sa_sigaction(number, info, context);
        else
            theirs->sa_handler(number);
    } else if (handler_in(&now) == which) {
        /* If not, a handler has passed the signal on to this one, and would have found none. */
        is_ending = true;
        sigaction(number, theirs, NULL);
        raise(number);
    }
}

#define HANDLER(which)                                                                             \
    static void handle_##which(int number, siginfo_t *info, void *context)                         \
    {                                                                                              \
        handle(which, number, info, context);                                                      \
    }
HANDLER(0)
HANDLER(1)
HANDLER(2)
HANDLER(3)
HANDLER(4)
HANDLER(5)
HANDLER(6)
HANDLER(7)

static void (*const handlers[ACTION_LIMIT])(int, siginfo_t *, void *) = {
    handle_0, handle_1, handle_2, handle_3, handle_4, handle_5, handle_6, handle_7};

/* ACTION_LIMIT if it is not one of ours. */
static size_t handler_in(const struct sigaction *action)
{
    size_t which = 0;
    while (which < ACTION_LIMIT && action->sa_sigaction != handlers[which])
        which++;
    return which;
}

static bool is_same(const struct sigaction *a, const struct sigaction *b)
{
    return a->sa_handler == b->sa_handler &&
           (a->sa_handler == SIG_DFL || a->sa_flags == b->sa_flags);
}

static void watch(struct watched_signal *one)
{
    struct sigaction theirs, replaced;
    if (sigaction(one->number, NULL, &theirs) != 0 || theirs.sa_handler == SIG_IGN ||
        handler_in(&theirs) < ACTION_LIMIT)
        return;
    size_t which = 0;
    while (which < one->count && !is_same(&one->actions[which], &theirs))
        which++;
    if (which == ACTION_LIMIT)
        return;
    if (which == one->count)
        one->actions[one->count++] = theirs;
    struct sigaction ours = theirs;
    ours.sa_sigaction = handlers[which];
    ours.sa_flags = SA_SIGINFO | (theirs.sa_handler == SIG_DFL ? SA_ONSTACK : theirs.sa_flags);
    /* If the program has changed it meanwhile, that stands until the next look. */
    if (sigaction(one->number, &ours, &replaced) == 0 && !is_same(&replaced, &theirs))
        sigaction(one->number, &replaced, NULL);
}

void signals_watch(void)
{
    for (size_t i = 0; i < LENGTH(watched) && !is_ending; i++)
        watch(&watched[i]);
}

void signals_release(void)
{
    for (const struct watched_signal *one = watched; one < watched + LENGTH(watched); one++) {
        struct sigaction now;
        if (sigaction(one->number, NULL, &now) == 0 && handler_in(&now) < ACTION_LIMIT)
            sigaction(one->number, &one->actions[handler_in(&now)], NULL);
    }
}
