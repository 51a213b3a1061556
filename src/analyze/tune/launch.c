/* One launch of a candidate: its command line, what went wrong, and where its records go. */
#include "system/launch.h"
#include "analyze/tune/tuning.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "records/ports_text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct launch {
    struct tuning *tuning;
    const struct candidate *candidate;
    struct launch_command *command;
    enum phase phase;
    bool is_very_first;
    struct process process;
    struct launch_records records;
    struct arena arena;
};

void clear_progress(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

/* A log gets a line every ten seconds. */
static void show_progress(const struct launch *launch)
{
    static const char *const phases[] = {"first launch of", "trying", "proving with",
                                         "cold buffers with"};
    struct tuning *tuning = launch->tuning;
    const double now = tuning->race.clock(&tuning->race);
    const bool on_terminal = isatty(STDERR_FILENO);
    if (!on_terminal && !launch->is_very_first && now < tuning->last_shown + 10)
        return;
    tuning->last_shown = now;
    size_t launches = 1;
    for (size_t i = 0; i < tuning->race.count; i++)
        launches += tuning->race.candidates[i].launches;
    const char *name = launch->candidate->name;
    clear_progress();
    write_printable(stderr,
                    text_of("%slaunch %zu, at most %.0f s left: %s %s",
                            on_terminal ? "" : "netbench: ", launches,
                            fmax(0, tuning->race.budget - now), phases[launch->phase],
                            name + (on_terminal && strlen(name) > 30 ? strlen(name) - 30 : 0))
                        .text);
    fputc(on_terminal ? '\r' : '\n', stderr);
}

static void choose_variables(struct launch *launch)
{
    const struct candidate *one = launch->candidate;
    struct named_text *list = arena_array(&launch->arena, one->variable_count + 2, sizeof *list);
    const char *names = "";
    size_t count = 0;
    for (; count < one->variable_count; count++) {
        list[count] = one->variables[count];
        names = arena_format(&launch->arena, "%s%s%s", names, count ? "," : "", list[count].name);
    }
    list[count++] = (struct named_text){TUNING_VARIABLE, names};
    bool asks = launch->tuning->is_searching;
    for (size_t i = 0; !launch->command->is_netbench && i < launch->tuning->race.count; i++)
        asks = asks || launch->tuning->race.candidates[i].variable_count;
    /* The loader then names the libraries, in any program and under any launcher. */
    if (launch->phase == PHASE_FIRST && asks)
        list[count++] = (struct named_text){"LD_DEBUG", "files"};
    launch->process.variables = list;
    launch->process.variable_count = count;
}

static void choose_words(struct launch *launch)
{
    const struct launch_command *command = launch->command;
    const struct process *process = &launch->process;
    const char **words = (const char **)arena_array(
        &launch->arena, command->count + 2 * process->variable_count + 8, sizeof *words);
    size_t count = 0;
    bool must_pass = command->is_open_mpi && launch->candidate->variable_count;
    for (size_t i = 0; i < command->count; i++) {
        words[count++] = command->words[i];
        if (!must_pass ||
            fnmatch("@(mpirun|mpiexec|[op]rterun)?(.*)", basename(command->words[i]), FNM_EXTMATCH))
            continue;
        for (size_t at = 0; at < process->variable_count; at++) {
            words[count++] = "-x";
            words[count++] = process->variables[at].name;
        }
        must_pass = false;
    }
    const bool asks = launch->is_very_first && launch->tuning->is_searching;
    const char *const options[] = {"--format",
                                   "jsonl",
                                   "-o",
                                   "/dev/null",
                                   asks                          ? "--controls"
                                   : launch->phase == PHASE_COLD ? "--cold"
                                                                 : NULL,
                                   asks ? tunable_controls : NULL};
    for (size_t i = 0; command->is_netbench && i < LENGTH(options); i++)
        words[count++] = options[i];
    launch->process.words =
        (char *const *)arena_copy(&launch->arena, (const void *)words, (count + 1) * sizeof *words);
}

/* The loader's lines start with a process's number, a colon and a tab. */
static const char *loaders_text(const char *line)
{
    const char *mark = strstr(line, ":\t");
    return mark && mark > line && isdigit((unsigned char)mark[-1]) ? mark : NULL;
}

/* The first line that speaks of an error, or else the last. */
static struct long_text complaint_in(FILE *in)
{
    struct long_text text = {""};
    char line[512];
    rewind(in);
    for (bool is_final = false; !is_final && fgets(line, sizeof line, in);) {
        const char *start = line + strspn(line, " \t=-*\n");
        if (!*start || loaders_text(line) || strstr(line, "netbench: warning") ||
            strstr(line, "{\"type\""))
            continue;
        text = text_of("%.*s", (int)min_u64(strcspn(start, "\n"), 300), start);
        is_final = !fnmatch("*@(netbench:|error|invalid|fail|cannot|abort|unable)*", line,
                            FNM_EXTMATCH | FNM_CASEFOLD);
    }
    return text;
}

static bool ended_well(const struct launch *launch, struct error *error)
{
    const struct process *process = &launch->process;
    const struct results *results = &launch->records.results;
    if (process->ending == PROCESS_TIMED_OUT)
        return FAIL(error, "timed out: it hung, or was still running, after %s",
                    format_time(process->limit).text);
    if (process->ending == PROCESS_FLOODED)
        return FAIL(error, "it printed more than the limit of 1 GiB");
    for (size_t i = 0; i < results->case_count; i++) {
        const struct case_record *record = &results->cases[i]->record;
        if (record->status == CASE_FAILED)
            return FAIL(error, "failed validation in %s at %s: %s", record->kernel,
                        format_size(record->bytes).text, record->reason ? record->reason : "");
    }
    if (!process->status)
        return !launch->records.has_run || (results->case_count && !results->runs->unfinished) ||
               FAIL(error, "its results are unfinished");
    struct long_text words = complaint_in(process->errors);
    words = *words.text ? words : complaint_in(process->output);
    if (WIFSIGNALED(process->status))
        return FAIL(error, "crashed with signal %d (%s)", WTERMSIG(process->status),
                    strsignal(WTERMSIG(process->status)));
    return FAIL(error, "exit status %d%s%s", WEXITSTATUS(process->status), *words.text ? ": " : "",
                words.text);
}

static bool is_ascii(const char *text)
{
    while (*text && isascii((unsigned char)*text))
        text++;
    return !*text;
}

static bool variables_arrived(const struct launch *launch, struct error *error)
{
    const struct candidate *one = launch->candidate;
    if (!launch->records.has_run || launch->phase == PHASE_FIRST)
        return true;
    const struct run_record *run = &launch->records.results.runs->record;
    for (const struct named_text *own = one->variables;
         own && own < one->variables + one->variable_count; own++) {
        const char *seen = value_named(run->environment, run->environment_count, own->name);
        if (!seen)
            return FAIL(error, "%s did not reach the ranks: pass it on with %s", own->name,
                        launcher_option(launcher_for(run->launcher, run->mpi_library),
                                        LAUNCH_VARIABLE, 0, own->name)
                            .text);
        if (strcmp(seen, own->value) != 0 && is_ascii(own->value))
            return FAIL(error, "%s did not reach the ranks: the command sets it to %s", own->name,
                        seen);
        const struct long_text lost = text_of("%s is set for rank 0 but not", own->name);
        for (size_t i = 0; i < run->warning_count; i++)
            if (strstr(run->warnings[i], lost.text) == run->warnings[i])
                return FAIL(error, "%s", run->warnings[i]);
    }
    return true;
}

static const char *list_libraries(struct launch *launch, const struct run_record *run)
{
    char line[PATH_MAX], *text = NULL;
    size_t length = 0;
    FILE *out = open_text(&text, &length);
    fprintf(out, "%s\n", run && run->mpi_library ? run->mpi_library : "");
    rewind(launch->process.errors);
    while (fflush(out) == 0 && fgets(line, sizeof line, launch->process.errors))
        if (loaders_text(line) && strstr(line, "calling init: /") &&
            !strstr(text, strrchr(line, '/')))
            fputs(strrchr(line, '/'), out);
    for (size_t i = 0; run && i < run->port_count; i++)
        fprintf(out, "port=%s\n", run->ports[i].kind ? run->ports[i].kind : "");
    fclose(out);
    const char *kept = arena_text(&launch->tuning->notes->arena, text);
    free(text);
    return kept;
}

static void learn_of_command(struct launch *launch)
{
    struct tuning *tuning = launch->tuning;
    const struct run_record *run =
        launch->records.has_run ? &launch->records.results.runs->record : NULL;
    const char *libraries = list_libraries(launch, run);
    launch->command->is_open_mpi = run ? run->launcher && !strcmp(run->launcher, "open-mpi")
                                       : strstr(libraries, "libopen-pal") != NULL;
    if (launch->is_very_first)
        tuning->surroundings.libraries = libraries;
    if (!run) {
        const char *mpi = strstr(libraries, "/libmpi");
        if (mpi)
            launch->command->place =
                arena_format(&tuning->notes->arena, "%.*s", (int)strcspn(mpi + 1, "\n"), mpi + 1);
        return;
    }
    const char **names = (const char **)arena_array(&launch->arena, run->host_count, sizeof *names);
    for (size_t i = 0; i < run->host_count; i++)
        names[i] = run->hosts[i];
    char *hosts = hostlist_fold(names, run->host_count);
    const char *library = run->mpi_library ? run->mpi_library : "an unknown library";
    const char *transport = transport_title(run->survey.transport);
    require_room(hosts != NULL);
    launch->command->place = arena_format(
        &tuning->notes->arena, "%" PRIu64 " ranks on %s, %.*s%s%s", run->ranks, hosts,
        (int)strcspn(library, ","), library, transport ? ", " : "", transport ? transport : "");
    free(hosts);
    for (size_t i = 0; i < run->warning_count; i++)
        if (strncmp(run->warnings[i], "--controls", strlen("--controls")) != 0)
            results_warn(tuning->notes, "%s", run->warnings[i]);
}

static void keep_records(struct launch *launch, const char *failure)
{
    struct tuning *tuning = launch->tuning;
    FILE *file = launch->records.file;
    if (!launch->records.has_run && (!failure || tuning->goal == BY_RUN_TIME))
        write_run_time(file, launch->candidate->name, launch->command->words,
                       launch->process.seconds, failure);
    size_t length = 0;
    const char *text = arena_file(&launch->arena, path_of(&launch->arena, file), SIZE_MAX, &length);
    if (tuning->output && length && !tuning->is_broken)
        tuning->is_broken = !results_file_append(tuning->output, text, length, &tuning->error);
    if (launch->phase != PHASE_PROOF || failure)
        return;
    for (size_t side = 0; tuning->proof_heat != tuning->race.heat && side < 2; side++) {
        if (tuning->proof[side])
            fclose(tuning->proof[side]);
        require_room((tuning->proof[side] = tmpfile()) != NULL);
    }
    tuning->proof_heat = tuning->race.heat;
    fputs(text, tuning->proof[launch->candidate != &tuning->race.candidates[tuning->race.base]]);
}

/* Before anything is known, the commands share the budget. */
static double own_limit(const struct launch *launch)
{
    const struct tuning *tuning = launch->tuning;
    if (tuning->timeout > 0)
        return tuning->timeout;
    if (launch->is_very_first)
        return tuning->race.budget / (double)tuning->command_count;
    return (launch->phase == PHASE_SEARCH ? 5 : 10) * tuning->first_seconds + 2;
}

static bool judge(struct launch *launch, double *times, struct error *error)
{
    if (!ended_well(launch, error) || !variables_arrived(launch, error))
        return false;
    if (launch->phase == PHASE_FIRST)
        learn_of_command(launch);
    if (!launch->is_very_first)
        return !times || take_figures(launch->tuning, &launch->records, launch->process.seconds,
                                      times, error);
    struct tuning *tuning = launch->tuning;
    tuning->first_seconds = launch->process.seconds;
    tuning->is_broken = !take_first_figures(tuning, &launch->records, &tuning->error);
    return true;
}

enum launch_outcome launch_candidate(struct race *race, size_t candidate, enum phase phase,
                                     double *times, const char **failure)
{
    struct tuning *tuning = race->context;
    const struct candidate *one = &race->candidates[candidate];
    struct launch launch = {tuning, one, &tuning->commands[one->command], phase,
                            phase == PHASE_FIRST && candidate == race->base};
    const double left = 1.1 * race->budget - race->clock(race), limit = own_limit(&launch);
    if (tuning->is_broken || interrupting_signal() || left <= 0)
        return LAUNCH_STOPPED;
    show_progress(&launch);
    choose_variables(&launch);
    choose_words(&launch);
    launch.process.limit = fmin(limit, left);
    tuning->is_broken = !process_run(&launch.process, &tuning->error);
    enum launch_outcome outcome = LAUNCH_STOPPED;
    if (!tuning->is_broken && launch.process.ending != PROCESS_INTERRUPTED &&
        (launch.process.ending != PROCESS_TIMED_OUT || limit <= left)) {
        struct error error;
        read_records(tuning, launch.process.output, one->name, launch.is_very_first,
                     &launch.records);
        outcome = judge(&launch, times, &error) ? LAUNCH_DONE : LAUNCH_FAILED;
        *failure = outcome == LAUNCH_FAILED ? arena_text(&tuning->notes->arena, error.text) : NULL;
        keep_records(&launch, *failure);
        close_records(&launch.records);
    }
    if (launch.process.output)
        fclose(launch.process.output);
    if (launch.process.errors)
        fclose(launch.process.errors);
    arena_free(&launch.arena);
    return outcome;
}
