#include "records/write_text.h"

#include "base/emit.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

/* 0 for a control character or a stray byte. */
static size_t printable_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    const size_t length = utf8_length(text);
    const bool control =
        bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
    /* XML forbids U+FFFE and U+FFFF. */
    const bool forbidden = length == 3 && bytes[0] == 0xef && bytes[1] == 0xbf && bytes[2] >= 0xbe;
    return control || forbidden ? 0 : length;
}

void write_escaped(FILE *out, const char *text, const char *special, const char *escape)
{
    while (text && *text) {
        const size_t length = printable_length(text);
        if (length == 0)
            fputc('?', out);
        else if (strchr(special, *text))
            fprintf(out, escape, *text);
        else
            fwrite(text, 1, length, out);
        text += length ? length : 1;
    }
}

void write_printable(FILE *out, const char *text)
{
    write_escaped(out, text, "", "%c");
}

void long_text_add(struct long_text *text, const char *separator, const char *format, ...)
{
    size_t used = strlen(text->text);
    if (used > 0)
        snprintf(text->text + used, sizeof text->text - used, "%s", separator);
    used = strlen(text->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->text + used, sizeof text->text - used, format, arguments);
    va_end(arguments);
}

struct long_text describe_parameters(const struct case_record *record)
{
    struct long_text text = {""};
    for (size_t i = 0; i < record->parameter_count; i++)
        long_text_add(&text, " ", "%s=%s", record->parameters[i].name, record->parameters[i].value);
    return text;
}

struct long_text describe_series(const struct case_record *record)
{
    struct long_text text = {""};
    if (record->ranks)
        long_text_add(&text, ", ", "%" PRIu64 " rank%s", record->ranks,
                      record->ranks == 1 ? "" : "s");
    if (record->placement != PLACEMENT_UNKNOWN)
        long_text_add(&text, ", ", "%s", placement_name(record->placement));
    if (record->parameter_count)
        long_text_add(&text, ", ", "%s", describe_parameters(record).text);
    return text;
}

double headline_time(const struct case_record *record)
{
    return isfinite(record->time.median) ? record->time.median : record->time.all.avg;
}

double headline_rate(const struct case_record *record)
{
    return isfinite(record->rate.median) ? record->rate.median : record->rate.all.avg;
}

const struct tail_record *tail_of(const struct case_record *record)
{
    static const struct tail_record unknown = {NAN, NAN, NAN, NAN, NULL, 0};
    return record->tail ? record->tail : &unknown;
}

const struct overlap_record *overlap_of(const struct case_record *record)
{
    static const struct overlap_record unknown = {NAN, NAN, NAN};
    return record->overlap ? record->overlap : &unknown;
}
