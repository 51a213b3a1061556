#include "base/csv.h"

#include "base/emit.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static bool looks_like_formula(const char *text)
{
    text += strspn(text, " ");
    return *text && strchr("=+-@", *text);
}

/* Escapes have three octal digits. gnuplot 5 reads a fourth after a leading zero and gnuplot 6
 * does not, so a digit that follows an escape is escaped too. */
void write_csv_for_gnuplot(FILE *out, const char *text)
{
    if (!text || !*text)
        return;
    bool escaped = looks_like_formula(text) || *text == ' ';
    for (size_t length = 0; *text; text += length) {
        char character[5] = "";
        length = max_u64(1, utf8_length(text));
        escaped = escaped || strchr("\",;\\#", *text);
        write_escaped(out, memcpy(character, text, length), escaped ? character : "", "\\%03o");
        escaped = escaped && isdigit((unsigned char)text[length]);
    }
}

static void write_field(FILE *out, const struct csv_field *field)
{
    const char *text = field->text;
    if (field->for_gnuplot) {
        write_csv_for_gnuplot(out, text);
    } else if (text) {
        const char *quote = strpbrk(text, "\",; #") ? "\"" : "";
        fprintf(out, "%s%s", quote, looks_like_formula(text) ? "'" : "");
        write_escaped(out, text, "\"", "\"%c");
        fputs(quote, out);
    } else if (isfinite(field->number)) {
        const bool whole = fabs(field->number) < 0x1p64 && field->number <= floor(field->number);
        fprintf(out, whole ? "%.0f" : "%.12g", field->number);
    }
}

void csv_write(FILE *out, unsigned lines, const struct csv_field *fields, size_t count)
{
    for (size_t i = 0; i < count && lines & CSV_HEADER; i++)
        fprintf(out, "%s%c", fields[i].name, i + 1 < count ? ',' : '\n');
    for (size_t i = 0; i < count && lines & CSV_ROW; i++) {
        write_field(out, &fields[i]);
        fputc(i + 1 < count ? ',' : '\n', out);
    }
}

double known_count(uint64_t count)
{
    return count ? (double)count : (double)NAN;
}

double known_rank(int64_t rank)
{
    return rank >= 0 ? (double)rank : (double)NAN;
}
