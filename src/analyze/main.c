/* netbench-analyze: the commands that read results. netbench hands them over by exec. */
#include "analyze/commands/command.h"
#include "base/spelling.h"
#include "cli/commands.h"

#include <string.h>

static const struct analysis_command *const analyses[] = {
    &show_command,   &plot_command,     &compare_command, &check_command, &trend_command,
    &report_command, &timeline_command, &predict_command, &tune_command};

static enum exit_status refuse(const char *word)
{
    struct spelling spelling = {.typed = word};
    for (size_t i = 0; i < LENGTH(analyses); i++)
        spelling_consider(&spelling, analyses[i]->spec.name);
    struct error error;
    if (spelling.nearest && !command_find(word))
        error_set(&error, "unknown command '%.60s': did you mean %s?", word, spelling.nearest);
    else
        error_set(&error, "this program only analyses results, and measuring needs a netbench "
                          "built with MPI: 'netbench --help' lists the commands");
    fprintf(stderr, "netbench: %s\n", error.text);
    return EXIT_BAD_INPUT;
}

int main(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < LENGTH(analyses); i++)
        if (!strcmp(word, analyses[i]->spec.name))
            return (int)command_main(analyses[i], argc - 1, argv + 1);
    if (!strcmp(word, "--version")) {
        puts("netbench " NETBENCH_VERSION);
    } else if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) {
        puts("Usage: netbench COMMAND [OPTION...] FILE...\n\n"
             "Analyses results of netbench, OSU, IMB, NetPIPE and nccl-tests.");
        commands_help(stdout, true);
    } else {
        return (int)refuse(word);
    }
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_FINE;
    perror("netbench: cannot write standard output");
    return EXIT_BAD_INPUT;
}
