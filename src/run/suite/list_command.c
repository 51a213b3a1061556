/* `netbench list`: the kernels, or the MPI library's performance variables. */
#include "comm/pvars.h"
#include "run/job/commands.h"
#include "run/job/launcher.h"
#include "run/suite/selection.h"

#include <string.h>

struct list_options {
    bool counters;
};

static const struct option_spec options[] = {
    {"counters", OPTION_FLAG, offsetof(struct list_options, counters),
     .help = "list the MPI library's MPI_T performance variables instead"},
};

static const struct command_spec spec = {
    .name = "list",
    .operands = "[KERNEL...]",
    .about = "Prints one kernel a line: its name, its group and what it measures.",
    .examples = "netbench list rma\nmpirun -np 1 netbench list --counters",
    .options = options,
    .option_count = LENGTH(options),
};

static void print_variable(const struct pvar_info *variable, void *context)
{
    (void)context;
    printf("%-48s %-14s %-13s %.*s%s\n", variable->name, variable->variable_class,
           variable->binding, (int)strcspn(variable->description, "\n"), variable->description,
           variable->readable ? "" : " (not readable by --counters)");
}

static int list_counters(void)
{
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && pvars_list(print_variable, NULL) == 0)
        puts("This MPI library exposes no MPI_T performance variables.");
    MPI_Finalize();
    return EXIT_FINE;
}

int list_command(int argc, char **argv)
{
    static const struct run_options no_options;
    struct list_options values = {0};
    struct command_line line;
    struct selection selection;
    struct error error;
    char all[] = "all", *everything = all;
    if (!options_parse(&spec, argc, argv, &values, &line, &error))
        return usage_failure(&error);
    if (line.help) {
        options_help(stdout, &spec, line.help);
        return EXIT_FINE;
    }
    if (values.counters)
        return list_counters();
    if (!selection_make(&selection, &no_options, line.operand_count ? line.operands : &everything,
                        max_u64(line.operand_count, 1), &error))
        return usage_failure(&error);
    for (size_t i = 0; launcher_is_first_rank() && i < selection.count; i++)
        printf("%-32s %-12s %s\n", selection.kernels[i]->name, selection.kernels[i]->group,
               selection.kernels[i]->summary);
    return EXIT_FINE;
}
