#include "plan/sampler.h"
#include "records/write_jsonl.h"
#include "run/job/run_options.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct error error;

Test(units, spellings_of_a_size_agree)
{
    const char *const texts[] = {"2M",    "2MiB",  "2m",      "2MB",
                                 "2 MiB", "2048K", "2097152", "2097152B"};
    for (size_t i = 0; i < LENGTH(texts); i++) {
        uint64_t bytes = 0;
        cr_assert(parse_size(texts[i], &bytes, &error) && bytes == 2 * MIB, "%s", texts[i]);
    }
}

Test(units, a_bad_size_list_is_refused_by_name)
{
    const char *const texts[] = {"2x",     "-1",      "4M:1",     "0x10",  "1.5",  "nan",
                                 "1:8:x1", "1:8:+0",  "1:8:2",    "8,,16", "8,",   "1e400",
                                 "2000T",  "1:4M:+1", "1:2:x2:3", "+8",    "2MiBs"};
    for (size_t i = 0; i < LENGTH(texts); i++) {
        struct size_list list;
        cr_assert(!parse_size_list(texts[i], &list, &error), "%s", texts[i]);
        cr_assert(strstr(error.text, texts[i]), "%s", error.text);
    }
}

Test(units, ranges_double_multiply_or_add_and_lists_are_sorted)
{
    struct size_list list;
    cr_assert(parse_size_list("1:4M", &list, &error) && list.count == 23);
    cr_assert(parse_size_list("1:4M:x4", &list, &error) && list.count == 12);
    cr_assert(parse_size_list("1K:8K:+1K", &list, &error) && list.count == 8);
    cr_assert(parse_size_list("2G, 0:4,2", &list, &error) && list.count == 5);
    cr_assert(!memcmp(list.bytes, (uint64_t[]){0, 1, 2, 4, 2 * GIB}, 5 * sizeof(uint64_t)));
}

Test(units, times_and_shares_need_units_that_exist)
{
    double value = 0;
    cr_assert(parse_duration("1.5m", &value, &error) && value == 90);
    cr_assert(parse_duration("250ms", &value, &error) && value == 0.25);
    cr_assert(!parse_duration("3 weeks", &value, &error) &&
              !parse_duration("1,5s", &value, &error));
    cr_assert(parse_percent("50%", &value, &error) && value == 0.5);
    cr_assert(!parse_percent("0.5", &value, &error));
}

Test(units, figures_print_with_three_digits)
{
    cr_assert_str_eq(format_size(4 * MIB).text, "4 MiB");
    cr_assert_str_eq(format_size(1025).text, "1025 B");
    cr_assert_str_eq(format_rough_size(3 * GIB / 2).text, "1.5 GiB");
    cr_assert_str_eq(format_time(999.7e-9).text, "1.00 us");
    cr_assert_str_eq(format_rate(119.55e6).text, "120 MB/s");
    cr_assert_str_eq(format_time(NAN).text, "-");
}

static struct run_options options;
static struct command_line line;

static bool parse(const char *command)
{
    static char text[256], *words[32];
    int count = 0;
    snprintf(text, sizeof text, "netbench %s", command);
    for (char *rest = text; (words[count] = strsep(&rest, " "));)
        count++;
    memset(&options, 0, sizeof options);
    return run_options_parse(count, words, &options, &line, &error);
}

Test(options, operands_and_options_mix)
{
    cr_assert(parse("bcast --sizes=8 scan -o x --op max,min -- --odd"));
    cr_assert(line.operand_count == 3 && !strcmp(line.operands[1], "scan"));
    cr_assert(!strcmp(line.operands[2], "--odd") && !strcmp(options.job.output, "x"));
    cr_assert(options.settings[SETTING_OP].count == 2 && options.job.timeout == 60);
}

Test(options, mistakes_are_explained)
{
    const char *const known[][2] = {
        {"--sizse 8", "did you mean --sizes?"},
        {"--size 8", "did you mean --sizes?"},
        {"-sizes 8", "did you mean --sizes?"},
        {"--sizes", "--sizes needs a value"},
        {"--label --wide", "looks like an option"},
        {"-o out.csv", "--format csv"},
        {"--raw=1", "--raw takes no value"},
        {"--label=", "the value is empty"},
        {"--samples 0", "outside the range 1 to"},
        {"--format xml", "not one of table|jsonl|csv|osu"},
        {"--pair 1", "not two ranks or hosts"},
        {"--tail --iterations 5", "times each operation alone"},
        {"--block 8", "needs --stride"},
    };
    for (size_t i = 0; i < LENGTH(known); i++)
        cr_assert(!parse(known[i][0]) && strstr(error.text, known[i][1]), "%s", error.text);
}

Test(options, each_setting_has_a_row_with_a_default_that_parses)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const struct option_spec *row = &setting_table[setting];
        struct size_list values = {0};
        cr_assert(row->name && row->help, "setting %d has no row", setting);
        cr_assert(!row->implied || option_assign(row, row->implied, &values, &error), "%s",
                  row->name);
    }
    cr_assert_eq(strtol(setting_default_text("window"), NULL, 10), FULL_WINDOW);
}

Test(options, each_setting_is_filled_by_the_option_of_its_name)
{
    cr_assert(parse("--cold --threads 3 --sync none"));
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const uint64_t wanted = setting == SETTING_COLD      ? 1
                                : setting == SETTING_THREADS ? 3
                                : setting == SETTING_SYNC    ? SYNC_NONE
                                                             : 0;
        cr_assert_eq(options.settings[setting].count, wanted > 0);
        cr_assert_eq(options.settings[setting].bytes[0], wanted);
    }
}
