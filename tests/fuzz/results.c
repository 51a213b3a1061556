/* The readers of results, which all see every line, and the writers on whatever they accept. The
 * seeds decide which reader a run explores. */
#include "analyze/read/read.h"
#include "records/writers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    struct results results = {0};
    struct error error;
    if (read_bytes(&results, data, size, "input", &error) == READ_FINE)
        for (size_t i = 0; i < results.case_count; i++) {
            const struct output_style style = {(enum format)((size + i) % (FORMAT_OSU + 1)), i % 2};
            write_series(nowhere, style, &results.runs[results.cases[i]->run].record,
                         &results.cases[i]->record, 1);
        }
    results_free(&results);
    return 0;
}
