#include "profile/report/sites.h"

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

/* The job's nodes are idle meanwhile, and huge debug information can take minutes. */
#define PATIENCE_NANOSECONDS UINT64_C(30000000000)

const char *site_object(const void *return_address, uint64_t *offset)
{
    static char path[PATH_MAX];
    const char *call = (const char *)return_address - 1;
    struct link_map *object = NULL;
    Dl_info unused;
    *offset = 0;
    if (!dladdr1(call, &unused, (void **)&object, RTLD_DL_LINKMAP) || !object)
        return "";
    *offset = (uintptr_t)call - object->l_addr;
    if (*object->l_name == '/')
        return object->l_name;
    return realpath(*object->l_name ? object->l_name : "/proc/self/exe", path) ? path
                                                                               : object->l_name;
}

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
    for (uint64_t now = 0; (now = clock_monotonic_nanoseconds()) < deadline;) {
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

/* Writes two lines for each of these sites of one object, or fewer on failure. */
static void ask_addr2line(const struct site_record *sites, size_t count, FILE *out,
                          uint64_t deadline)
{
    enum { FIXED_WORDS = 3, NUMBER_SIZE = 20 };
    char **words = calloc(FIXED_WORDS + count + 1, sizeof *words);
    char *numbers = malloc(count * NUMBER_SIZE);
    char program[] = "addr2line", options[] = "-fCe", object[PATH_MAX];
    int ends[2];
    if (words && numbers && pipe2(ends, O_CLOEXEC) == 0) {
        snprintf(object, sizeof object, "%s", sites->object);
        memcpy(words, (char *[FIXED_WORDS]){program, options, object}, FIXED_WORDS * sizeof *words);
        for (size_t i = 0; i < count; i++) {
            words[FIXED_WORDS + i] = numbers + i * NUMBER_SIZE;
            snprintf(words[FIXED_WORDS + i], NUMBER_SIZE, "%" PRIx64, sites[i].offset);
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

/* The exported function that holds the site, if this process has its object loaded. */
static const char *exported_function(const struct site_record *site)
{
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        const char *call = (const char *)(object->l_addr + site->offset);
        uint64_t offset = 0;
        Dl_info symbol;
        if (dladdr(call, &symbol) && !strcmp(site_object(call + 1, &offset), site->object))
            return symbol.dli_sname;
    }
    return NULL;
}

/* `answers` holds lines of "FUNCTION" and "FILE:LINE (discriminator 2)", with "??" for unknown. */
static void read_answers(struct site_record *sites, size_t count, char *answers)
{
    /* Without debug information, addr2line names the nearest symbol before the address, which in a
     * stripped object is some other function. */
    const bool has_symbols = executable_inspect(sites->object).has_symbol_table;
    for (struct site_record *site = sites; site < sites + count; site++) {
        const char *function = strsep(&answers, "\n");
        char *place = strsep(&answers, "\n");
        char *colon = answers && place ? strrchr(place, ':') : NULL;
        site->line = colon ? strtoull(colon + 1, NULL, 10) : 0;
        if (colon && site->line) {
            *colon = 0;
            site->file = place;
        }
        const bool is_named =
            colon && function && strcmp(function, "??") != 0 && (site->line || has_symbols);
        site->function = is_named ? function : exported_function(site);
    }
}

static int by_object(const void *left, const void *right)
{
    return strcmp(((const struct site_record *)left)->object,
                  ((const struct site_record *)right)->object);
}

static size_t same_object_count(const struct site_record *sites, size_t count)
{
    size_t same = 1;
    while (same < count && by_object(sites, sites + same) == 0)
        same++;
    return same;
}

/* A compiler that inlines or unrolls makes several calls of one line. */
static size_t join_lines(struct site_record *sites, size_t count)
{
    size_t kept = 0;
    for (const struct site_record *site = sites; site < sites + count; site++) {
        struct site_record *same = sites;
        while (same < sites + kept &&
               !(site->file && same->file && same->line == site->line && same->call == site->call &&
                 !strcmp(same->file, site->file)))
            same++;
        if (same == sites + kept) {
            sites[kept++] = *site;
        } else {
            same->calls += site->calls;
            same->bytes += site->bytes;
            same->seconds += site->seconds;
        }
    }
    return kept;
}

char *sites_name(struct site_record *sites, size_t *count)
{
    char *texts = NULL;
    size_t size = 0;
    FILE *out = *count ? open_memstream(&texts, &size) : NULL;
    if (!out)
        return NULL;
    qsort(sites, *count, sizeof *sites, by_object);
    const uint64_t deadline = clock_monotonic_nanoseconds() + PATIENCE_NANOSECONDS;
    for (size_t first = 0, same = 0; first < *count; first += same) {
        same = same_object_count(sites + first, *count - first);
        ask_addr2line(sites + first, same, out, deadline);
        fputc(0, out);
    }
    const bool is_whole = !ferror(out);
    if (fclose(out) != 0 || !is_whole)
        return texts;
    char *answers = texts;
    for (size_t first = 0, same = 0; first < *count && answers < texts + size; first += same) {
        same = same_object_count(sites + first, *count - first);
        char *next = answers + strlen(answers) + 1;
        read_answers(sites + first, same, answers);
        answers = next;
    }
    *count = join_lines(sites, *count);
    return texts;
}
