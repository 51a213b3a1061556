#include "system/output_guard.h"

#include "records/profile/trace_format.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum file_content file_content(int descriptor)
{
    char start[65536];
    const ssize_t length = pread(descriptor, start, sizeof start - 1, 0);
    if (length < 0)
        return CONTENT_OTHER;
    start[length] = 0;
    const char *from = start + (strncmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    from += strspn(from, " \t\r\n");
    if (from == start + length)
        return CONTENT_NOTHING;
    /* A spreadsheet may have saved a CSV again, with quotes and other separators. */
    if (!strncmp(from, TRACE_SIGNATURE, strlen(TRACE_SIGNATURE)) ||
        sscanf(from + (*from == '"'), "kernel%*[\",;\t]bytes%*[\",;\t]rank%c", &(char){0}) == 1)
        return CONTENT_RESULTS;
    char *to = start;
    for (; *from; from++)
        if (*from == '\n' || !isspace((unsigned char)*from))
            *to++ = *from;
    *to = 0;
    const char *run = strstr(start, "\"type\":\"run\""), *format = strstr(start, "\"format\":");
    const char *line_end = strchrnul(start, '\n');
    if (*start == '{' && run && run < line_end && format && format < line_end)
        return CONTENT_RECORDS;
    /* A page or a picture may quote anything. */
    const bool has_records = *start != '<' && (run || strstr(start, "\"type\":\"case\""));
    return has_records ? CONTENT_RESULTS : CONTENT_OTHER;
}

bool refuse_to_replace(const char *path, struct error *error)
{
    return FAIL(error, "%s holds results, which would be lost: name another file to write", path);
}

bool output_may_replace(const char *path, struct error *error)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return true;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const enum file_content content = file_content(descriptor);
    if (descriptor >= 0)
        close(descriptor);
    /* Results that are packed are known by their name alone. */
    const bool holds_results = content == CONTENT_RECORDS || content == CONTENT_RESULTS ||
                               strstr(basename(path), ".jsonl.");
    return !holds_results || refuse_to_replace(path, error);
}
