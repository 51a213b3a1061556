#include "analyze/draw/gnuplot.h"

#include "analyze/draw/embedded.h"
#include "base/csv.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* gnuplot's SVG lets "&#x" and "]]>" through unescaped. So these characters cross it as private-use
 * ones, U+E000 plus their code, and come back as character references. */
static const char markup[] = "&<>";
static const char stand_in[] = "\xee\x80";
enum { NOT_INSTALLED = 127 };

struct gnuplot_job {
    char directory[PATH_MAX];
    enum device device;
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
        used += (size_t)snprintf(safe + used, 4, "%s%c", hidden ? stand_in : "",
                                 hidden ? 0x80 | *text : *text);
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

static void write_known(FILE *out, double value)
{
    if (isfinite(value))
        fprintf(out, "%.12g", value);
}

/* The columns of a run's CSV and of a comparison's that the scripts read, and a few more. */
static void write_panel(FILE *out, const void *subject, enum device device)
{
    const struct panel *panel = subject;
    fputs("curve,style,bytes,ranks,fraction,moved_bytes,time_median,time_low,time_high,ratio,low,"
          "high,legend,heading\n",
          out);
    for (size_t c = 0; c < panel->curve_count; c++) {
        const struct curve *curve = &panel->curves[c];
        for (const struct mark *mark = curve->marks; mark < curve->marks + curve->count; mark++) {
            const double values[] = {mark->x,   mark->x,    mark->x, mark->moved_bytes, mark->y,
                                     mark->low, mark->high, mark->y, mark->low,         mark->high};
            fprintf(out, "%zu,%zu,", c, curve->style + 1);
            for (size_t i = 0; i < LENGTH(values); i++) {
                write_known(out, values[i]);
                fputc(',', out);
            }
            write_chart_text(out, curve->name, device);
            fputc(',', out);
            write_chart_text(out, panel->heading, device);
            fputc('\n', out);
        }
    }
}

struct chart panel_chart(const struct panel *panel)
{
    static const char *const scripts[] = {"latency", "bandwidth", "ratio", "scaling", "tail"};
    return (struct chart){scripts[panel->kind], write_panel, panel, panel->nominal};
}

static void write_driver(FILE *out, const struct chart *charts, size_t count, enum device device)
{
    static const char *const outputs[] = {"-", "out.svg", "out.png", "out.pdf", "out.svg"};
    const bool apart = device == DEVICE_TEXT || device == DEVICE_PAGE;
    size_t across = count <= 3 ? max_u64(1, count) : count == 4 ? 2 : 3;
    while (across * across * 4 < count)
        across++;
    struct winsize window = {0};
    const bool sized = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col >= 60;
    fprintf(out, "home = ''; generated = 1; hover = %d; across = %zu; down = %zu; columns = %d\n",
            device == DEVICE_PAGE, apart ? 1 : across, apart ? 1 : (count + across - 1) / across,
            sized && window.ws_col <= 100 ? window.ws_col - 1 : 100);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "nominal = %.9e; call '%s.gp' '%s' 'panel%zu.csv'\n", charts[i].nominal,
                charts[i].script, outputs[device], i);
    fputs("unset multiplot\nunset output\n", out);
}

static bool write_inputs(struct gnuplot_job *job, const struct chart *charts, size_t count)
{
    for (size_t i = 0; i <= count + embedded_file_count; i++) {
        const char *name = i < count    ? arena_format(&job->arena, "panel%zu.csv", i)
                           : i == count ? "driver.gp"
                                        : embedded_files[i - count - 1].name;
        FILE *out = fopen(path_in(job, name), "w");
        if (!out)
            return false;
        if (i < count)
            charts[i].write(out, charts[i].subject, job->device);
        else if (i == count)
            write_driver(out, charts, count, job->device);
        else
            fputs((const char *)embedded_files[i - count - 1].text, out);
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

static void write_restored(FILE *out, const char *text, const char *end)
{
    while (text < end) {
        const bool hidden = end - text >= 3 && !strncmp(text, stand_in, 2) && (text[2] & 0x7f) &&
                            strchr(markup, text[2] & 0x7f);
        if (hidden)
            fprintf(out, "&#%d;", text[2] & 0x7f);
        else
            fputc(*text, out);
        text += hidden ? 3 : 1;
    }
}

/* One line of gnuplot's SVG, made fit to stand in a page beside others. */
static void write_page_line(FILE *out, const char *line, size_t chart)
{
    static const char *const local_names[] = {"id='gp", "href='#gp", "id=\"gnuplot_"};
    const char *tip = strstr(line, ">@tip@"), *title = strstr(line, "<title>");
    const char *end = title ? title : line + strlen(line);
    if (tip) {
        tip += strlen(">@tip@");
        fputs("<circle class=\"tip\" cy=\"-4\" r=\"7\"><title>", out);
        write_restored(out, tip, tip + strcspn(tip, "<"));
        fputs("</title></circle>\n", out);
        return;
    }
    if (strstr(line, "<?xml") || strstr(line, "<desc>"))
        return;
    for (const char *next = strstr(line, "<text") ? end : line; next < end; next++)
        for (size_t i = 0; i < LENGTH(local_names); i++) {
            if (strncmp(next, local_names[i], strlen(local_names[i])) != 0)
                continue;
            const char *name = next + strlen(local_names[i]);
            fprintf(out, "%.*s%zu_", (int)(name - line), line, chart);
            line = name;
        }
    write_restored(out, line, end);
    fputc('\n', out);
}

static void write_without_form_feeds(FILE *out, char *text)
{
    for (text += *text == '\f'; text;)
        fprintf(out, "%s\n", strsep(&text, "\f"));
}

static void write_picture(FILE *out, enum device device, char *bytes, size_t length)
{
    /* A page holds the charts of several pictures, and their names must not meet. */
    static size_t chart;
    if (device == DEVICE_SVG)
        write_restored(out, bytes, bytes + length);
    else if (device == DEVICE_TEXT)
        write_without_form_feeds(out, bytes);
    else if (device != DEVICE_PAGE)
        fwrite(bytes, 1, length, out);
    while (device == DEVICE_PAGE && bytes) {
        const char *line = strsep(&bytes, "\n");
        write_page_line(out, line, chart);
        chart += strstr(line, "</svg>") != NULL;
    }
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file;
    (void)kind;
    (void)walk;
    return remove(path);
}

bool draw_charts(const struct chart *charts, size_t count, enum device device, char **bytes,
                 size_t *length, struct error *error)
{
    static const char *const outputs[] = {"out.txt", "out.svg", "out.png", "out.pdf", "out.svg"};
    struct gnuplot_job job = {.device = device};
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
        write_picture(out, device, picture, size);
        fclose(out);
    }
    nftw(job.directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    arena_free(&job.arena);
    return fine;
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
