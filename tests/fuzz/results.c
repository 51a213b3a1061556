/* The readers of results, which all see every line, and the commands that need no gnuplot on
 * whatever those accept. The seeds decide which reader and which kind of record a run explores.
 * It runs in the root of the tree, where it finds the files that an input is paired with. */
#include "analyze/commands/command.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define RELEASED "tests/fixtures/released/"

static char input[32];

/* `line` is the command's words, with "|" between them and "@" for the input's path. */
static enum exit_status run(const struct analysis_command *command, const char *line)
{
    char text[256], *words[16];
    int count = 0;
    snprintf(text, sizeof text, "%s", line);
    for (char *rest = text; (words[count] = strsep(&rest, "|")); count++)
        if (!strcmp(words[count], "@"))
            words[count] = input;
    return command_main(command, count, words);
}

/* Each is tried on every input, so that a mutation does not change what is done with it. */
static const struct {
    const struct analysis_command *command;
    const char *line;
} uses[] = {
    {&show_command, "show|@|--wide"},
    {&show_command, "show|@|--format=jsonl"},
    {&show_command, "show|@|--format=csv"},
    {&show_command, "show|@|--format=osu"},
    {&show_command, "show|@|--where=@8:1K|--facts=fd/{nodes}|--by=nodes|--verbose"},
    {&compare_command, "compare|@|@|--format=markdown"},
    {&check_command, "check|@|--expect=pingpong<2us|--worst|--format=junit"},
    {&check_command, "check|@|--expect=link>11GB/s|--expect=link<2us"},
};

/* A file of the same kind, against which a mutation is a difference. */
static const char *partner_of(const uint8_t *data, size_t size)
{
    static const char *const kinds[] = {"profile", "scan", "congestion"};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        char type[32];
        const int length = snprintf(type, sizeof type, "\"type\":\"%s\"", kinds[i]);
        if (memmem(data, size, type, (size_t)length))
            return kinds[i];
    }
    return "suite";
}

static void compare_and_predict(const char *partner)
{
    static const char *const formats[] = {"table", "csv", "jsonl"};
    char line[256];
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        snprintf(line, sizeof line, "compare|" RELEASED "%s.jsonl|@|--fail-slower=5%%|--format=%s",
                 partner, formats[i]);
        run(&compare_command, line);
    }
    const bool is_profile = !strcmp(partner, "profile");
    run(&predict_command, is_profile ? "predict|@|" RELEASED "suite.jsonl|--wide"
                                     : "predict|" RELEASED "profile.jsonl|@|--wide");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int file = -1;
    if (file < 0) {
        file = memfd_create("input", 0);
        snprintf(input, sizeof input, "/proc/self/fd/%d", file);
        if (access(RELEASED "suite.jsonl", R_OK) != 0)
            abort();
    }
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != (ssize_t)size)
        abort();
    if (run(&show_command, "show|@") == EXIT_BAD_INPUT)
        return 0;
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
        run(uses[i].command, uses[i].line);
    compare_and_predict(partner_of(data, size));
    return 0;
}
