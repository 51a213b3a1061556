#include "cli/commands.h"

#include <string.h>

const struct command commands[] = {
    {"list", false, "name the kernels, or the MPI library's counters"},
    {"scan", false, "name the slow host, link or switch"},
    {"congestion", false, "say what a busy network costs a job"},
    {"profile", false, "run a program and say where its MPI time goes"},
    {"show", true, "print saved results, in any format"},
    {"plot", true, "draw curves, in the terminal or as SVG, PNG or PDF"},
    {"compare", true, "say which system is faster, where and by how much"},
    {"check", true, "hold results against limits"},
    {"trend", true, "say what changed over a history of runs, and since when"},
    {"report", true, "write one self-contained HTML page"},
    {"timeline", true, "merge a traced run for Perfetto, or draw it"},
    {"predict", true, "estimate a profiled program's time on other systems"},
    {"tune", true, "find the settings that make the network faster, and prove it"},
};
const size_t command_count = LENGTH(commands);

const struct command *command_find(const char *name)
{
    for (size_t i = 0; i < command_count; i++)
        if (!strcmp(commands[i].name, name))
            return &commands[i];
    return NULL;
}

void commands_help(FILE *out, bool analysis_only)
{
    fputs("\nCommands ('netbench COMMAND --help' says more):\n", out);
    for (size_t i = 0; i < command_count; i++)
        if (commands[i].analysis || !analysis_only)
            fprintf(out, "  %-12s%s\n", commands[i].name, commands[i].summary);
}
