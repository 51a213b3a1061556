#include "profile/report/lines.h"

#include "profile/count/paths.h"
#include "profile/state/clock.h"
#include "system/executable.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* With an empty environment, so that it neither loads the profiler nor asks a symbol server. */
static pid_t start_addr2line(char **words, int output)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return -1;
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = -1;
    const int failure = posix_spawnp(&child, words[0], &actions, NULL, words, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    return failure ? -1 : child;
}

/* False if the writer had not finished by the deadline. */
static bool copy_until(int input, FILE *out, uint64_t deadline)
{
    for (uint64_t now = 0; (now = monotonic_nanoseconds()) < deadline;) {
        if (poll(&(struct pollfd){input, POLLIN, 0}, 1, (int)((deadline - now) / 1000000) + 1) <= 0)
            continue;
        char block[4096];
        const ssize_t length = read(input, block, sizeof block);
        if (length == 0 || (length < 0 && errno != EINTR))
            return true;
        if (length > 0)
            fwrite(block, 1, (size_t)length, out);
    }
    return false;
}

/* For each of these queries of one object, writes its address and two lines a frame. */
static void ask_addr2line(struct line_query *const *queries, size_t count, bool wants_inlined,
                          FILE *out, uint64_t deadline)
{
    enum { FIXED_WORDS = 3, NUMBER_SIZE = 20 };
    char **words = calloc(FIXED_WORDS + count + 1, sizeof *words);
    char *numbers = malloc(count * NUMBER_SIZE);
    char program[] = "addr2line", options[8], object[PATH_MAX];
    int ends[2];
    if (words && numbers && pipe2(ends, O_CLOEXEC) == 0) {
        snprintf(options, sizeof options, "-afC%se", wants_inlined ? "i" : "");
        snprintf(object, sizeof object, "%s", queries[0]->frames->object);
        memcpy(words, (char *[FIXED_WORDS]){program, options, object}, FIXED_WORDS * sizeof *words);
        for (size_t i = 0; i < count; i++) {
            words[FIXED_WORDS + i] = numbers + i * NUMBER_SIZE;
            snprintf(words[FIXED_WORDS + i], NUMBER_SIZE, "%" PRIx64, queries[i]->frames->offset);
        }
        const pid_t child = start_addr2line(words, ends[1]);
        close(ends[1]);
        if (child > 0 && !copy_until(ends[0], out, deadline))
            kill(child, SIGKILL);
        while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
            continue;
        close(ends[0]);
    }
    free(words);
    free(numbers);
}

/* The exported function that holds the frame, if this process has its object loaded. */
static const char *exported_function(const struct frame *frame)
{
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        const char *call = (const char *)(object->l_addr + frame->offset);
        char room[PATH_MAX];
        uint64_t offset = 0;
        Dl_info symbol;
        if (dladdr(call, &symbol) && !strcmp(object_at(call, &offset, room), frame->object))
            return symbol.dli_sname;
    }
    return NULL;
}

/* Takes "FUNCTION" and "FILE:LINE (discriminator 2)", with "??" for unknown. */
static void read_frame(struct frame *frame, char **answers, bool has_symbols)
{
    const char *function = strsep(answers, "\n");
    char *place = strsep(answers, "\n");
    char *colon = *answers && place ? strrchr(place, ':') : NULL;
    frame->line = colon ? strtoull(colon + 1, NULL, 10) : 0;
    frame->file = frame->line ? place : NULL;
    if (colon)
        *colon = 0;
    const bool is_named =
        colon && function && strcmp(function, "??") != 0 && (frame->line || has_symbols);
    frame->function = is_named ? function : exported_function(frame);
}

static void read_answers(struct line_query *const *queries, size_t count, size_t room,
                         char *answers)
{
    /* Without debug information, addr2line names the nearest symbol before the address, which in a
     * stripped object is some other function. */
    const bool has_symbols = executable_inspect(queries[0]->frames->object).has_symbol_table;
    for (size_t i = 0; i < count; i++) {
        struct line_query *query = queries[i];
        strsep(&answers, "\n");
        read_frame(query->frames, &answers, has_symbols);
        while (answers && *answers && strncmp(answers, "0x", 2) != 0) {
            struct frame outer = *query->frames;
            read_frame(&outer, &answers, has_symbols);
            if (query->count < room)
                query->frames[query->count++] = outer;
        }
    }
}

static int by_object(const void *left, const void *right)
{
    return strcmp((*(struct line_query *const *)left)->frames->object,
                  (*(struct line_query *const *)right)->frames->object);
}

static size_t same_object_count(struct line_query *const *queries, size_t count)
{
    size_t same = 1;
    while (same < count && by_object(queries, queries + same) == 0)
        same++;
    return same;
}

char *lines_look_up(struct line_query *queries, size_t count, size_t room, double patience)
{
    char *texts = NULL;
    size_t size = 0;
    struct line_query **sorted = count ? calloc(count, sizeof(void *)) : NULL;
    FILE *out = sorted ? open_memstream(&texts, &size) : NULL;
    if (!out) {
        free(sorted);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        sorted[i] = &queries[i];
    qsort(sorted, count, sizeof(void *), by_object);
    const uint64_t deadline = monotonic_nanoseconds() + (uint64_t)(1e9 * patience);
    for (size_t first = 0, same = 0; first < count; first += same) {
        same = same_object_count(sorted + first, count - first);
        ask_addr2line(sorted + first, same, room > 1, out, deadline);
        fputc(0, out);
    }
    const bool had_failed = ferror(out), is_whole = fclose(out) == 0 && !had_failed;
    char *answers = texts;
    for (size_t first = 0, same = 0; is_whole && first < count && answers < texts + size;
         first += same) {
        same = same_object_count(sorted + first, count - first);
        char *next = answers + strlen(answers) + 1;
        read_answers(sorted + first, same, room, answers);
        answers = next;
    }
    free(sorted);
    return texts;
}
