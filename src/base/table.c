#include "base/table.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

void write_markup(FILE *out, const char *text)
{
    write_escaped(out, text, "&<>\"'", "&#%d;");
}

void write_preformatted(FILE *out, char *text)
{
    fputs("<pre>", out);
    for (; text; fputc('\n', out))
        write_markup(out, strsep(&text, "\n"));
    fputs("</pre>", out);
}

void write_words(FILE *out, enum markup markup, const char *text)
{
    if (markup == MARKUP_HTML)
        write_markup(out, text);
    else
        write_escaped(out, text, markup == MARKUP_MARKDOWN ? "\\`*_[]<>|&#!~$" : "", "\\%c");
}

void write_paragraph(FILE *out, enum markup markup, const char *text)
{
    enum { WIDTH = 100 };
    struct arena scratch = {0};
    char *rest = arena_copy(&scratch, text, strlen(text) + 1);
    fputs(markup == MARKUP_HTML ? "<p>" : "", out);
    for (char *space = NULL; markup == MARKUP_NONE && strnlen(rest, WIDTH + 1) > WIDTH &&
                             (space = memrchr(rest, ' ', WIDTH + 1));
         rest = space + 1) {
        *space = 0;
        write_words(out, markup, rest);
        fputc('\n', out);
    }
    write_words(out, markup, rest);
    fputs(markup == MARKUP_HTML ? "</p>\n" : markup == MARKUP_MARKDOWN ? "\n\n" : "\n", out);
    arena_free(&scratch);
}

void table_add(struct table *table, const char *const *cells)
{
    for (size_t i = 0; table->alignment[i]; i++)
        APPEND(table->cells, table->count, arena_text(&table->arena, cells[i]));
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text && width < 1000; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static void write_plain(FILE *out, struct table *table, size_t columns)
{
    int *widths = arena_array(&table->arena, columns, sizeof *widths);
    for (size_t i = 0; i < table->count; i++)
        if (width_of(table->cells[i]) > widths[i % columns])
            widths[i % columns] = width_of(table->cells[i]);
    for (size_t i = 0; i < table->count; i++) {
        const size_t column = i % columns;
        const int gap = widths[column] - width_of(table->cells[i]);
        const bool left = table->alignment[column] == 'l', last = column + 1 == columns;
        fprintf(out, "%*s", last && !*table->cells[i] ? 0 : 2 + (left ? 0 : gap), "");
        write_printable(out, table->cells[i]);
        fprintf(out, "%*s%s", left && !last ? gap : 0, "", last ? "\n" : "");
    }
    fputc('\n', out);
}

static void write_markdown(FILE *out, const struct table *table, size_t columns)
{
    for (size_t i = 0; i < table->count; i++) {
        fputs("| ", out);
        write_words(out, MARKUP_MARKDOWN, table->cells[i]);
        fputs((i + 1) % columns ? " " : " |\n", out);
        for (size_t column = 0; i + 1 == columns && column < columns; column++)
            fprintf(out, "|%s%s", table->alignment[column] == 'l' ? ":--" : "--:",
                    column + 1 == columns ? "|\n" : "");
    }
    fputc('\n', out);
}

static void write_html(FILE *out, const struct table *table, size_t columns)
{
    fputs("<div class=\"scroll\"><table>", out);
    for (size_t i = 0; i < table->count; i++) {
        fprintf(out, "%s<t%c class=\"%s\">", i % columns ? "" : "\n<tr>", i < columns ? 'h' : 'd',
                table->alignment[i % columns] == 'l' ? "left" : "right");
        write_markup(out, table->cells[i]);
    }
    fputs("</table></div>\n", out);
}

void table_write(FILE *out, enum markup markup, struct table *table)
{
    const size_t columns = strlen(table->alignment);
    if (columns && table->count > columns) {
        if (markup == MARKUP_NONE)
            write_plain(out, table, columns);
        else
            (markup == MARKUP_HTML ? write_html : write_markdown)(out, table, columns);
    }
    free(table->cells);
    arena_free(&table->arena);
}
