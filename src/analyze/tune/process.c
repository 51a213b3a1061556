#include "analyze/tune/process.h"

#include "analyze/model/memory.h"
#include "system/monotonic.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct children {
    pid_t ids[4096];
    size_t count;
};

static struct {
    sigset_t awaited, before;
    struct children inherited; /* from the shell, such as a tee for the output */
    int signal;
} state;

static bool is_child(const char *stat_path)
{
    char text[512] = "";
    FILE *in = fopen(stat_path, "re");
    if (!in)
        return false;
    const bool has_text = fread(text, 1, sizeof text - 1, in) > 0;
    fclose(in);
    const char *name_end = strrchr(text, ')');
    return has_text && name_end && strtol(name_end + strlen(") S"), NULL, 10) == getpid();
}

static void list_new_children(struct children *children)
{
    glob_t found;
    children->count = 0;
    if (waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc && children->count < LENGTH(children->ids); i++) {
        const pid_t id = (pid_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        bool is_new = is_child(found.gl_pathv[i]);
        for (size_t old = 0; is_new && old < state.inherited.count; old++)
            is_new = state.inherited.ids[old] != id;
        if (is_new)
            children->ids[children->count++] = id;
    }
    globfree(&found);
}

void processes_start(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP};
    sigemptyset(&state.awaited);
    sigaddset(&state.awaited, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < LENGTH(endings); i++) {
        struct sigaction action;
        /* Under nohup, the terminal may go. */
        if (endings[i] != SIGHUP ||
            (!sigaction(SIGHUP, NULL, &action) && action.sa_handler != SIG_IGN))
            sigaddset(&state.awaited, endings[i]);
    }
    sigprocmask(SIG_BLOCK, &state.awaited, &state.before);
    /* What a launch leaves behind becomes a child of this process, however it detached itself. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    list_new_children(&state.inherited);
}

static void await_signal(double seconds)
{
    const struct timespec wait = {0, (long)(1e9 * fmin(fmax(seconds, 0), 0.25))};
    const int number = sigtimedwait(&state.awaited, NULL, &wait);
    state.signal = number > 0 && number != SIGCHLD ? number : state.signal;
}

int interrupting_signal(void)
{
    await_signal(0);
    return state.signal;
}

static _Noreturn void become(const struct process *process)
{
    struct stat input;
    /* Every launch reads the whole of an input file. */
    const bool has_input = fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &state.before, NULL);
    dup2(open(has_input ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(fileno(process->output), STDOUT_FILENO);
    dup2(fileno(process->errors), STDERR_FILENO);
    for (size_t i = 0; i < process->variable_count; i++)
        setenv(process->variables[i].name, process->variables[i].value, 1);
    execvp(*process->words, process->words);
    fprintf(stderr, "cannot run %s: %s\n", *process->words, strerror(errno));
    _exit(127);
}

static bool is_flooded(FILE *file)
{
    struct stat facts;
    return fstat(fileno(file), &facts) == 0 && (uint64_t)facts.st_size > GIB;
}

/* Killing a process hands its own children to this one, so it takes several passes. */
static void end_leftovers(void)
{
    static struct children left;
    for (const double end = monotonic_seconds() + 2; monotonic_seconds() < end;) {
        list_new_children(&left);
        if (!left.count)
            return;
        for (size_t i = 0; i < left.count; i++)
            kill(left.ids[i], SIGKILL);
        await_signal(0.01);
        for (size_t i = 0; i < left.count; i++)
            waitpid(left.ids[i], NULL, WNOHANG);
    }
}

static FILE *open_capture(void)
{
    FILE *file = tmpfile();
    if (file) {
        fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
        fcntl(fileno(file), F_SETFL, O_APPEND);
    }
    return file;
}

bool process_run(struct process *process, struct error *error)
{
    process->output = open_capture();
    process->errors = open_capture();
    process->ending = PROCESS_ENDED;
    fflush(NULL);
    const double start = monotonic_seconds();
    const pid_t child = process->output && process->errors ? fork() : -1;
    if (child < 0)
        return FAIL(error, "cannot start a launch: %s", strerror(errno));
    if (child == 0)
        become(process);
    while (!process->ending && waitpid(child, &process->status, WNOHANG) == 0) {
        const double left = start + process->limit - monotonic_seconds();
        process->ending = state.signal ? PROCESS_INTERRUPTED
                          : left <= 0  ? PROCESS_TIMED_OUT
                          : is_flooded(process->output) || is_flooded(process->errors)
                              ? PROCESS_FLOODED
                              : PROCESS_ENDED;
        await_signal(process->ending ? 0 : left);
    }
    process->seconds = monotonic_seconds() - start;
    if (process->ending) {
        kill(-child, SIGTERM);
        for (const double end = monotonic_seconds() + process->grace;
             waitpid(child, &process->status, WNOHANG) == 0 && monotonic_seconds() < end;)
            await_signal(0.05);
    }
    end_leftovers();
    rewind(process->output);
    rewind(process->errors);
    return true;
}
