/* The commands that would measure what a prediction had to guess or leave out. */
#ifndef NETBENCH_ANALYZE_PREDICT_MISSING_H
#define NETBENCH_ANALYZE_PREDICT_MISSING_H

#include "analyze/predict/predict.h"

/* Each is a line for a shell, kept in the arena. Returns their count. */
size_t missing_measurements(struct arena *arena, const struct workload *work,
                            const struct prediction *prediction, const char *const **commands);

#endif
