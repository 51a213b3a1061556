/* A forecast for people, and as "prediction" records. */
#ifndef NETBENCH_ANALYZE_PREDICT_WRITE_H
#define NETBENCH_ANALYZE_PREDICT_WRITE_H

#include "analyze/predict/predict.h"
#include "base/table.h"

/* The estimates side by side, and then what each system's rests on. `wide` lists every bin,
 * and not only those that were guessed at or left out. */
void write_forecast(FILE *out, enum markup markup, const struct forecast *forecast, bool wide);
void write_forecast_jsonl(FILE *out, const struct forecast *forecast);

#endif
