#include "analyze/draw/gnuplot.h"

#include "analyze/draw/embedded.h"
#include "analyze/draw/page.h"
#include "base/csv.h"
#include "base/table.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* gnuplot's SVG lets "&#x" and "]]>" through unescaped. It reads a label's quotes and escapes a
 * second time, and an @ starts a tip. So these characters cross it as private-use ones, U+E000 plus
 * their code, and come back as character references. */
static const char markup[] = "&<>\"\\@";
enum { NOT_INSTALLED = 127 };

struct gnuplot_job {
    char directory[PATH_MAX];
    enum device device;
    const char *title;
    struct arena arena;
};

enum device device_for(const char *path)
{
    static const char *const endings[] = {
        [DEVICE_SVG] = ".svg", [DEVICE_PNG] = ".png", [DEVICE_PDF] = ".pdf"};
    enum device device = DEVICE_PDF;
    while (device != DEVICE_TEXT && !has_ending(path, endings[device]))
        device--;
    return device;
}

static const char *path_in(struct gnuplot_job *job, const char *name)
{
    return arena_format(&job->arena, "%s/%s", job->directory, name);
}

void write_chart_text(FILE *out, const char *text, enum device device)
{
    char safe[3 * sizeof(struct long_text)] = "";
    for (size_t used = 0; *text && used + 4 < sizeof safe; text++) {
        const bool hidden =
            (device == DEVICE_SVG || device == DEVICE_PAGE) && strchr(markup, *text);
        used += (size_t)snprintf(safe + used, 4, hidden ? "\xee%c%c" : "%c",
                                 hidden ? 0x80 | *text >> 6 : *text, 0x80 | (*text & 0x3f));
    }
    write_csv_for_gnuplot(out, safe);
}

struct short_text shortened(const char *name)
{
    enum { END = 11, WHOLE = 25 };
    struct short_text text;
    const size_t length = strlen(name);
    size_t head = length > WHOLE ? END : length, tail = length > WHOLE ? length - END : length;
    while (head > 0 && (name[head] & 0xc0) == 0x80)
        head--;
    while ((name[tail] & 0xc0) == 0x80)
        tail++;
    snprintf(text.text, sizeof text.text, "%.*s%s%.11s", (int)head, name,
             length > WHOLE ? "..." : "", name + tail);
    return text;
}

static void write_driver(FILE *out, const struct gnuplot_job *job, const struct chart *charts,
                         size_t count)
{
    static const char *const outputs[] = {"-", "out.svg", "out.png", "out.pdf", "out.svg"};
    const bool apart = job->device == DEVICE_TEXT || job->device == DEVICE_PAGE;
    size_t across = count <= 3 ? max_u64(1, count) : count == 4 ? 2 : 3, wider = 0, taller = 0;
    while (across * across * 4 < count)
        across++;
    for (size_t i = 0; i < count; i++) {
        wider = max_u64(wider, charts[i].wider);
        taller = max_u64(taller, charts[i].taller);
    }
    struct winsize window = {0};
    const bool sized = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col >= 60;
    fprintf(out, "home = ''; hover = %d; across = %zu; down = %zu; columns = %d\n",
            job->device == DEVICE_PAGE, apart ? 1 : across,
            apart ? 1 : (count + across - 1) / across,
            sized && window.ws_col <= 100 ? window.ws_col - 1 : 100);
    fprintf(out, "wider = %zu; taller = %zu; titled = %d\n", wider, taller, job->title && !apart);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "slot = %zu; call '%s.gp' '%s' 'panel%zu.csv'\n", apart ? 0 : i,
                charts[i].script, outputs[job->device], i);
    fputs("unset multiplot\nunset output\n", out);
}

static bool write_inputs(struct gnuplot_job *job, const struct chart *charts, size_t count)
{
    for (size_t i = 0; i < count + 2 + embedded_file_count; i++) {
        const char *name = i < count        ? arena_format(&job->arena, "panel%zu.csv", i)
                           : i == count     ? "driver.gp"
                           : i == count + 1 ? "title.csv"
                                            : embedded_files[i - count - 2].name;
        FILE *out = fopen(path_in(job, name), "w");
        if (!out)
            return false;
        if (i < count)
            charts[i].write(out, charts[i].subject, job->device);
        else if (i == count)
            write_driver(out, job, charts, count);
        else if (i == count + 1)
            write_chart_text(out, job->title ? job->title : "", job->device);
        else
            fputs((const char *)embedded_files[i - count - 2].text, out);
        fputc('\n', out);
        const bool failed = ferror(out);
        if (fclose(out) != 0 || failed)
            return false;
    }
    return true;
}

static bool run_gnuplot(struct gnuplot_job *job, struct error *error)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        if (chdir(job->directory) == 0 && freopen("/dev/null", "r", stdin) &&
            freopen("out.txt", "w", stdout) && freopen("errors.txt", "w", stderr))
            execlp("gnuplot", "gnuplot", "--default-settings", "driver.gp", (char *)NULL);
        _exit(NOT_INSTALLED);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return FAIL(error, "cannot run gnuplot: %s", strerror(errno));
    if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_INSTALLED)
        return FAIL(error, "pictures need gnuplot 5.2 or later, which is not on the PATH: install "
                           "gnuplot-nox, or copy the results to a machine that has it");
    size_t length = 0;
    char *complaint = arena_file(&job->arena, path_in(job, "errors.txt"), SIZE_MAX, &length);
    while (length > 0 && complaint[length - 1] == '\n')
        complaint[--length] = 0;
    const char *last_line = strrchr(complaint, '\n');
    return status == 0 || FAIL(error, "gnuplot failed (5.2 or later is needed): %s",
                               last_line ? last_line + 1 : complaint);
}

void write_restored(FILE *out, const char *text, const char *end)
{
    while (text < end) {
        const bool is_private = end - text >= 3 && *text == '\xee' && (text[1] & 0xfe) == 0x80;
        const int code = is_private ? (text[1] & 1) << 6 | (text[2] & 0x3f) : 0;
        const bool hidden = code && strchr(markup, code);
        if (hidden)
            fprintf(out, "&#%d;", code);
        else
            fputc(*text, out);
        text += hidden ? 3 : 1;
    }
}

static void write_without_form_feeds(FILE *out, char *text)
{
    for (text += *text == '\f'; text;)
        fprintf(out, "%s\n", strsep(&text, "\f"));
}

static void write_picture(FILE *out, const struct gnuplot_job *job, char *bytes, size_t length)
{
    if (job->device == DEVICE_TEXT && job->title)
        write_line(out, MARKUP_NONE, LINE_TEXT, "%s", job->title);
    if (job->device == DEVICE_SVG)
        write_restored(out, bytes, bytes + length);
    else if (job->device == DEVICE_TEXT)
        write_without_form_feeds(out, bytes);
    else
        fwrite(bytes, 1, length, out);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file;
    (void)kind;
    (void)walk;
    return remove(path);
}

bool draw_titled(const char *title, const struct chart *charts, size_t count, enum device device,
                 char **bytes, size_t *length, struct error *error)
{
    static const char *const outputs[] = {"out.txt", "out.svg", "out.png", "out.pdf", "out.svg"};
    struct gnuplot_job job = {.device = device, .title = title && *title ? title : NULL};
    const char *temporary = getenv("TMPDIR");
    snprintf(job.directory, sizeof job.directory, "%s/netbench-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(job.directory))
        return FAIL(error, "cannot make %s: %s", job.directory, strerror(errno));
    bool fine = write_inputs(&job, charts, count) ||
                FAIL(error, "cannot write in %s: %s", job.directory, strerror(errno));
    fine = fine && run_gnuplot(&job, error);
    size_t size = 0;
    char *picture = arena_file(&job.arena, path_in(&job, outputs[device]), SIZE_MAX, &size);
    /* gnuplot does not notice a full disk. */
    static const char *const endings[] = {" ", "</svg>", "IEND", "%%EOF", "</svg>"};
    const size_t tail = min_u64(size, 32);
    if (fine && !memmem(picture + size - tail, tail, endings[device], strlen(endings[device])))
        fine = FAIL(error, "gnuplot did not finish the picture: is %s full?", job.directory);
    if (fine) {
        FILE *out = open_text(bytes, length);
        if (device == DEVICE_PAGE)
            write_figures_of_page(out, picture, charts, count);
        else
            write_picture(out, &job, picture, size);
        fclose(out);
    }
    nftw(job.directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    arena_free(&job.arena);
    return fine;
}

bool draw_charts(const struct chart *charts, size_t count, enum device device, char **bytes,
                 size_t *length, struct error *error)
{
    return draw_titled(NULL, charts, count, device, bytes, length, error);
}

bool write_page_charts(FILE *out, const struct chart *charts, size_t count, struct error *error)
{
    char *pictures = NULL;
    const bool fine =
        !count || draw_charts(charts, count, DEVICE_PAGE, &pictures, &(size_t){0}, error);
    if (fine && count)
        fprintf(out, "<div class=\"charts\">\n%s</div>\n", pictures);
    free(pictures);
    return fine;
}
