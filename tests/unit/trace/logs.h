/* Trace logs written in memory, in which a tick is a nanosecond. */
#ifndef NETBENCH_TESTS_LOGS_H
#define NETBENCH_TESTS_LOGS_H

#include "records/profile/trace_format.h"

#include <string.h>

enum { WORLD = 1, LOG_BYTES = 1 << 18 };
#define SECOND INT64_C(1000000000)

struct log {
    uint8_t bytes[LOG_BYTES], *end;
    uint64_t last;
    double offset, drift; /* of its clock */
};

static inline void put(struct log *log, struct trace_record record)
{
    const bool is_fact = trace_is_fact(record.type);
    if (!is_fact) {
        const uint64_t ticks = (uint64_t)(log->offset + (1 + log->drift) * (double)record.time);
        record.time = zigzag(ticks - log->last);
        log->last = ticks;
    }
    uint8_t *records = log->end + TRACE_HEADER_BYTES;
    const size_t length = (size_t)(trace_encode(records, &record) - records);
    trace_encode_header(
        log->end, &(struct trace_header){(uint32_t)length, is_fact ? TRACE_FACTS : 0, log->last,
                                         log->last, trace_checksum(records, length)});
    log->end = records + length;
}

static inline void begin(struct log *log, uint64_t job, uint64_t rank, uint64_t ranks,
                         uint64_t clock)
{
    log->end = mempcpy(log->bytes, TRACE_SIGNATURE "\2", TRACE_SIGNATURE_BYTES);
    put(log, (struct trace_record){TRACE_PROCESS,
                                   .process = {job, rank, ranks, .clock = clock,
                                               .ticks_a_second = SECOND, .wall = SECOND + job},
                                   .text = "host"});
    put(log,
        (struct trace_record){TRACE_NAME, .name = {0, 0, CATEGORY_POINT_TO_POINT}, .text = "call"});
    put(log, (struct trace_record){TRACE_CREATE, .create = {0, WORLD, 0, job, rank, ranks}});
}

#endif
