/* Tables and paragraphs for terminals, Markdown and HTML, with users' words kept as text. */
#ifndef NETBENCH_BASE_TABLE_H
#define NETBENCH_BASE_TABLE_H

#include "analyze/model/memory.h"

enum markup { MARKUP_NONE, MARKUP_MARKDOWN, MARKUP_HTML };

/* Text for HTML or XML, in content or in a quoted attribute. */
void write_markup(FILE *out, const char *text);

/* The same in a <pre> element, with its newlines kept. It cuts `text` up. */
void write_preformatted(FILE *out, char *text);

void write_words(FILE *out, enum markup markup, const char *text);

/* Folded to fit a terminal. */
void write_paragraph(FILE *out, enum markup markup, const char *text);

/* Start from zeros but for `alignment`: an 'l' or an 'r' for each column. */
struct table {
    const char *alignment;
    const char **cells;
    size_t count;
    struct arena arena;
};

/* Copies one text for each column. The first row is the heading. */
void table_add(struct table *table, const char *const *cells);
#define TABLE_ROW(table, ...) table_add(table, (const char *const[]){__VA_ARGS__})

/* Also frees it. A table of nothing but a heading is not written. */
void table_write(FILE *out, enum markup markup, struct table *table);

#endif
