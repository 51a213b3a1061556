#include "analyze/commands/command.h"

#include "analyze/read/read.h"
#include "system/output_guard.h"

#include <errno.h>
#include <string.h>

static enum exit_status carry_out(const struct analysis_command *command, int argc, char **argv,
                                  struct results *results, struct error *error)
{
    const struct command_spec *spec = &command->spec;
    void *options = arena_array(&results->arena, 1, command->options_size);
    struct command_line line;
    if (!options_parse(spec, argc, argv, options, &line, error))
        return EXIT_BAD_INPUT;
    if (line.help) {
        options_help(stdout, spec, line.help);
        return EXIT_FINE;
    }
    if (line.operand_count == 0) {
        error_set(error, "%s needs results to read: netbench %s %s", spec->name, spec->name,
                  spec->operands);
        return EXIT_BAD_INPUT;
    }
    results->log_ranks = ((const struct reading_options *)options)->log_ranks;
    if (command->prepare && !command->prepare(options, results, error))
        return EXIT_BAD_INPUT;
    if (command->take_operands)
        command->take_operands(options, line.operands, line.operand_count);
    else if (!results_load(results, line.operands, line.operand_count, error))
        return EXIT_BAD_INPUT;
    return command->run(options, results, error);
}

enum exit_status command_main(const struct analysis_command *command, int argc, char **argv)
{
    struct results results = {record_kinds};
    struct error error = {""};
    enum exit_status status = carry_out(command, argc, argv, &results, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != EXIT_BAD_INPUT) {
        error_set(&error, "cannot write the output: %s", strerror(errno));
        status = EXIT_BAD_INPUT;
    }
    for (size_t i = 0; i < results.warning_count; i++)
        write_line(stderr, MARKUP_NONE, LINE_TEXT, "netbench: warning: %s", results.warnings[i]);
    if (status == EXIT_BAD_INPUT)
        write_line(stderr, MARKUP_NONE, LINE_TEXT, "netbench: %s", error.text);
    results_free(&results);
    return status;
}

/* Whether the readers find anything in the start of a file, such as another tool's table. */
static bool holds_a_log(const char *path)
{
    struct results found = {0};
    struct error unused;
    size_t length = 0;
    const char *start = arena_file(&found.arena, path, MIB, &length);
    if (length && *start != '<')
        read_bytes(&found, start, length, path, &unused);
    const bool holds = found.case_count > 0;
    results_free(&found);
    return holds;
}

bool save_output(const struct results *results, const char *path, const char *bytes, size_t length,
                 struct error *error)
{
    struct stat file;
    const bool exists = stat(path, &file) == 0 && S_ISREG(file.st_mode);
    for (size_t i = 0; exists && i < results->file_count; i++)
        if (results->files[i].st_ino == file.st_ino && results->files[i].st_dev == file.st_dev)
            return FAIL(error, "%s is one of the inputs: name another file to write", path);
    if (!output_may_replace(path, error))
        return false;
    if (exists && holds_a_log(path))
        return refuse_to_replace(path, error);
    FILE *out = fopen(path, "w");
    const bool written = out && fwrite(bytes, 1, length, out) == length;
    if (!out || fclose(out) != 0 || !written)
        return FAIL(error, "cannot write %s: %s", path, strerror(errno));
    return true;
}
