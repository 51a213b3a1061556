/* Gauges in Prometheus's text exposition format. */
#ifndef NETBENCH_ANALYZE_EXPORT_METRICS_H
#define NETBENCH_ANALYZE_EXPORT_METRICS_H

#include "base/text.h"

/* All zeros is the empty one. */
struct metrics {
    struct json_t *families;
};

/* `name` follows "netbench_". A label that is NULL or empty is left out. So is a value that is not
 * finite, and one whose name and labels were given before. */
void add_gauge(struct metrics *metrics, const char *name, const char *help, double value,
               const struct named_text *labels, size_t label_count);

#define ADD_GAUGE(metrics, name, help, value, ...)                                                 \
    add_gauge(metrics, name, help, value, (const struct named_text[]){__VA_ARGS__},                \
              sizeof((const struct named_text[]){__VA_ARGS__}) / sizeof(struct named_text))

/* Each family together, as the format demands. Also empties it. */
void write_metrics(FILE *out, struct metrics *metrics);

#endif
