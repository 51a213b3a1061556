#include "run/profile_command.h"

#include "comm/library.h"
#include "core/profile_settings.h"
#include "run/launcher.h"
#include "system/program.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_NAME "libnetbench-profile.so"

static bool prepend(const char *variable, const char *item, struct error *error)
{
    const char *rest = getenv(variable);
    char *value = NULL;
    if (asprintf(&value, "%s%s%s", item, rest && *rest ? ":" : "", rest ? rest : "") < 0)
        return FAIL(error, "out of memory");
    const bool set = setenv(variable, value, 1) == 0;
    free(value);
    return set || FAIL(error, "cannot set %s: %s", variable, strerror(errno));
}

static bool preload_profiler(struct error *error)
{
    char path[PATH_MAX];
    if (SIMULATED)
        return FAIL(error, "a SimGrid build has no profiler: build with a real MPI library");
    if (!program_sibling(path, LIBRARY_NAME) && !program_sibling(path, "../lib/" LIBRARY_NAME))
        return FAIL(error, LIBRARY_NAME " is neither beside netbench nor in ../lib: run make");
    if (strchr(path, ':'))
        return FAIL(error, "cannot preload %s: move it to a directory without a colon", path);
    if (!strchr(path, ' '))
        return prepend("LD_PRELOAD", path, error);
    /* A space separates the items of LD_PRELOAD, but not those of the search path. */
    path[strlen(path) - strlen("/" LIBRARY_NAME)] = 0;
    return prepend("LD_LIBRARY_PATH", path, error) && prepend("LD_PRELOAD", LIBRARY_NAME, error);
}

static void run_program(char **words, struct error *error)
{
    execvp(words[0], words);
    /* Launchers also look in the working directory, so `mpirun app` works without "./". */
    char local[PATH_MAX];
    if (errno == ENOENT && !strchr(words[0], '/') &&
        snprintf(local, sizeof local, "./%s", words[0]) < (int)sizeof local)
        execv(local, words);
    error_set(error, "cannot run %s: %s", words[0], strerror(errno));
}

int profile_command(int argc, char **argv)
{
    struct profile_settings settings = {0};
    struct command_line line;
    struct error error;
    if (!options_parse(&profile_command_spec, argc, argv, &settings, &line, &error))
        return usage_failure(&error);
    if (line.help != HELP_NONE) {
        if (launcher_is_first_rank())
            options_help(stdout, &profile_command_spec, line.help);
        return EXIT_FINE;
    }
    if (line.operand_count == 0)
        error_set(&error, "profile needs a program to run: mpirun -np 2 netbench profile ./app");
    else if (profile_settings_export(&settings, &error) && preload_profiler(&error))
        run_program(line.operands, &error);
    return usage_failure(&error);
}
