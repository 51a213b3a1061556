#include "base/base.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    /* Messages quote what the user typed, and must stay one line whatever that was. */
    for (char *c = error->text; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
}

void error_prefix(struct error *error, const char *format, ...)
{
    const struct error rest = *error;
    char prefix[sizeof rest.text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    error_set(error, "%s: %s", prefix, rest.text);
}
