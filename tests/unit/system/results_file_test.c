#include "system/results_file.h"
#include "tests/unit/system/tree.h"

#include <fcntl.h>
#include <unistd.h>

#define RUN(label) "{\"type\":\"run\",\"format\":1,\"label\":\"" label "\"}\n"

TestSuite(results_file, .init = tree_make, .fini = tree_remove);

static struct error error;

static const char *contents(const char *path)
{
    static char text[1024];
    FILE *file = fopen(path, "r");
    cr_assert(file);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    return text;
}

static void append(struct results_file *file, const char *text)
{
    cr_assert(results_file_append(file, text, strlen(text), &error));
}

Test(results_file, another_kind_of_file_is_refused_and_left_alone)
{
    const char *const texts[] = {"thesis\n", "{\"type\":\"shopping\"}\n"};
    for (size_t i = 0; i < LENGTH(texts); i++) {
        struct results_file file;
        const char *path = tree_write("notes", texts[i]);
        cr_assert(!results_file_open(&file, path, &error) && strstr(error.text, "not a netbench"));
        cr_assert_str_eq(contents(path), texts[i]);
    }
}

Test(results_file, a_run_is_added_after_a_torn_line_of_an_edited_file)
{
    struct results_file file;
    const char *path = tree_write("a", "\xef\xbb\xbf{\"format\": 1, \"type\": \"run\"}\r\n{\"ty");
    cr_assert(results_file_open(&file, path, &error));
    append(&file, RUN("b"));
    cr_assert(results_file_close(&file, &error) && strstr(contents(path), "{\"ty\n" RUN("b")));
}

Test(results_file, two_jobs_never_mix_whichever_ends_first)
{
    for (size_t first_to_end = 0; first_to_end < 2; first_to_end++) {
        struct results_file files[2];
        const char *path = tree_write("shared.jsonl", "");
        cr_assert(results_file_open(&files[0], path, &error));
        cr_assert(results_file_open(&files[1], path, &error));
        append(&files[1], RUN("b"));
        append(&files[0], RUN("a"));
        append(&files[1], "b\n");
        append(&files[0], "a\n");
        cr_assert(results_file_close(&files[first_to_end], &error));
        cr_assert(results_file_close(&files[1 - first_to_end], &error));
        cr_assert_str_eq(contents(path), RUN("a") "a\n" RUN("b") "b\n");
        cr_assert(*files[1].waiting && access(files[1].waiting, F_OK) != 0);
    }
}

Test(results_file, a_lock_by_fcntl_is_honoured)
{
    struct results_file file;
    const char *path = tree_write("a", "");
    const int other = open(path, O_RDWR);
    cr_assert(fcntl(other, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0);
    cr_assert(results_file_open(&file, path, &error) && *file.waiting);
    close(other);
}

Test(results_file, a_draft_stands_until_the_next_append)
{
    struct results_file file;
    const char *path = tree_write("a", "");
    cr_assert(results_file_open(&file, path, &error));
    append(&file, "run\n");
    results_file_draft(&file, DRAFT_LAST_LINE, "in hand: 1\n");
    results_file_draft(&file, DRAFT_ADD, "1\n");
    results_file_draft(&file, DRAFT_LAST_LINE, "in hand: 22\n");
    results_file_draft(&file, DRAFT_LAST_LINE, "in hand: 3\n");
    cr_assert_str_eq(contents(path), "run\n1\nin hand: 3\n");
    results_file_draft(&file, DRAFT_REPLACE, "better\n");
    cr_assert_str_eq(contents(path), "run\nbetter\n");
    append(&file, "case\n");
    results_file_draft(&file, DRAFT_LAST_LINE, "in hand: 4\n");
    results_file_last_words(&file, "hung\n");
    cr_assert_str_eq(contents(path), "run\ncase\nhung\n");
    cr_assert(results_file_close(&file, &error));
}

Test(results_file, what_a_job_without_locks_adds_is_never_cut_off)
{
    struct results_file file;
    const char *path = tree_write("a", "");
    cr_assert(results_file_open(&file, path, &error));
    append(&file, "ours\n");
    results_file_draft(&file, DRAFT_ADD, "draft\n");
    FILE *other = fopen(path, "a");
    cr_assert(other && fputs("theirs\n", other) >= 0 && fclose(other) == 0);
    results_file_draft(&file, DRAFT_LAST_LINE, "in hand\n");
    append(&file, "more\n");
    cr_assert(results_file_close(&file, &error));
    cr_assert_str_eq(contents(path), "ours\ndraft\ntheirs\n");
    cr_assert_str_eq(file.lost, path);
    cr_assert_str_eq(contents(file.path), "ours\nmore\n");
}

Test(results_file, default_names_are_plain_and_never_collide)
{
    struct results_file files[3];
    for (size_t i = 0; i < LENGTH(files); i++) {
        cr_assert(results_file_create(&files[i], root, "=../`x` $(y_z)", &error));
        cr_assert(strstr(files[i].path, "-..-x-y_z") && !strchr(files[i].path + sizeof root, '/'));
        for (size_t earlier = 0; earlier < i; earlier++)
            cr_assert_str_neq(files[i].path, files[earlier].path);
    }
}
