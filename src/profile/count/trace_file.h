/* This rank's trace log as a file, and the clock that its times are read on. */
#ifndef NETBENCH_PROFILE_COUNT_TRACE_FILE_H
#define NETBENCH_PROFILE_COUNT_TRACE_FILE_H

#include "records/profile/trace_format.h"

/* During MPI_Init. A failure only stops the writing. */
void trace_file_open(void);

/* Once the places of its sites have followed its end. */
void trace_file_close(void);

/* Ticks when it was opened. */
uint64_t trace_file_origin(void);

/* Collective. Measures this rank's clock against rank 0's, and writes the result. */
void trace_file_align(void);

/* The next two are called between these. */
void trace_file_lock(void);
void trace_file_unlock(void);

/* After the first failure nothing more is written, and `events` count as dropped. */
bool trace_file_write(uint32_t thread, const uint8_t *records, size_t length, uint64_t events);
void trace_file_end(enum trace_ending ending);

/* Writes a block of one fact. */
void trace_file_state(const struct trace_record *fact);

/* Writes a block of encoded facts, if the log's limit leaves room. */
void trace_file_facts(const uint8_t *facts, size_t length);

/* Gives up tracing on this rank, and counts one event as dropped. */
void trace_file_fail(const char *cause);

/* Collective, once the file has its end. Notes one warning for all that the job dropped. */
void trace_file_warn(void);

/* "" unless this rank wrote a log. */
const char *trace_file_directory(void);

#endif
