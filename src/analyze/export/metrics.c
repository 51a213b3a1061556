#include "analyze/export/metrics.h"

#include "analyze/model/memory.h"
#include "base/emit.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void write_label_value(FILE *out, const char *text)
{
    for (size_t length = 0; *text; text += max_u64(length, 1)) {
        length = utf8_length(text);
        if (strchr("\\\"\n", *text))
            fprintf(out, "\\%c", *text == '\n' ? 'n' : *text);
        else if (!length || (unsigned char)*text < ' ')
            fputs("\xef\xbf\xbd", out);
        else
            fwrite(text, 1, length, out);
    }
}

void add_gauge(struct metrics *metrics, const char *name, const char *help, double value,
               const struct named_text *labels, size_t label_count)
{
    if (!isfinite(value))
        return;
    metrics->families = metrics->families ? metrics->families : json_object();
    if (!json_object_get(metrics->families, name))
        require_room(!json_object_set_new(metrics->families, name,
                                          json_pack("{sss{}}", "help", help, "samples")));
    json_t *samples = json_object_get(json_object_get(metrics->families, name), "samples");
    char *key = NULL;
    size_t length = 0, written = 0;
    FILE *out = open_text(&key, &length);
    for (size_t i = 0; i < label_count; i++)
        if (labels[i].value && *labels[i].value) {
            fprintf(out, "%c%s=\"", written++ ? ',' : '{', labels[i].name);
            write_label_value(out, labels[i].value);
            fputc('"', out);
        }
    fputs(written ? "}" : "", out);
    fclose(out);
    if (!json_object_get(samples, key))
        require_room(!json_object_set_new_nocheck(samples, key, json_real(value)));
    free(key);
}

void write_metrics(FILE *out, struct metrics *metrics)
{
    const char *name = NULL, *labels = NULL;
    json_t *family = NULL, *value = NULL;
    json_object_foreach(metrics->families, name, family)
    {
        fprintf(out, "# HELP netbench_%s %s\n# TYPE netbench_%s gauge\n", name,
                json_string_value(json_object_get(family, "help")), name);
        json_object_foreach(json_object_get(family, "samples"), labels, value)
            fprintf(out, "netbench_%s%s %.12g\n", name, labels, json_real_value(value));
    }
    json_decref(metrics->families);
    metrics->families = NULL;
}
