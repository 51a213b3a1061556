/* A rank's trace log, as the profiler writes it and the timeline reads it. docs/format.md defines
 * the format: a signature, and then blocks of records, each a type and a fixed count of numbers. */
#ifndef NETBENCH_RECORDS_PROFILE_TRACE_FORMAT_H
#define NETBENCH_RECORDS_PROFILE_TRACE_FORMAT_H

#include "records/profile/record.h"

#include <limits.h>

#define TRACE_SIGNATURE "netbench trace\n" /* and then the version, in one byte */
#define TRACE_DIRECTORY_ENDING ".trace"
#define TRACE_LOG_ENDING ".log"
#define TRACE_FACTS UINT32_MAX /* the thread of a block that describes the whole process */

enum {
    TRACE_VERSION = 2,
    TRACE_SIGNATURE_BYTES = 16,
    TRACE_HEADER_BYTES = 32,
    TRACE_NUMBER_LIMIT = 10, /* in a record */
    TRACE_TEXT_LIMIT = 1000,
    TRACE_RECORD_BYTES = 1 + 10 * (TRACE_NUMBER_LIMIT + 1) + TRACE_TEXT_LIMIT,
    TRACE_BLOCK_LIMIT = 1 << 27,
    TRACE_NAME_LIMIT = 1 << 14,
    TRACE_SITE_LIMIT = 1 << 15,
    TRACE_THREAD_LIMIT = 1 << 12
};

/* The kinds of state are the categories, and then these. */
enum { KIND_COMMUNICATOR = CATEGORY_COUNT, KIND_DYNAMIC, KIND_REGION, KIND_FLUSH, KIND_COUNT };

const char *trace_kind_name(unsigned kind);

/* "wait,region" sets those bits of the uint64_t at `kinds`. Flushes cannot be chosen. */
bool trace_parse_kinds(const char *text, void *kinds, struct error *error);

enum trace_type {
    /* In blocks of facts. */
    TRACE_PROCESS,
    TRACE_PROGRAM,
    TRACE_CLOCK,
    TRACE_LINK,
    TRACE_END,
    /* In a thread's blocks. Each begins with its time. */
    TRACE_NAME,
    TRACE_CALL,
    TRACE_SEND,
    TRACE_ARRIVAL,
    TRACE_SKIPPED,
    TRACE_REGION_BEGIN,
    TRACE_REGION_END,
    TRACE_CREATE,
    TRACE_RENAME,
    TRACE_FREE,
    /* Since version 2. The first is a fact. */
    TRACE_PLACE,
    TRACE_SITE,
    TRACE_POLLS,
    TRACE_DONE,
    TRACE_CANCEL,
    TRACE_MEETING,
    TRACE_TYPES
};

static inline bool trace_is_fact(enum trace_type type)
{
    return type < TRACE_NAME || type == TRACE_PLACE;
}

enum trace_call_flag {
    TRACE_SENDS = 1,    /* a message leaves as it begins */
    TRACE_RECEIVES = 2, /* one arrives as it ends */
    TRACE_HAS_BYTES = 4,
    TRACE_FAILED = 8,
    TRACE_ROOTED = 16 /* a collective: the peer is its root, and the tag its turn */
};

enum trace_side { SIDE_FIRST, SIDE_SECOND, SIDE_EITHER };
enum trace_ending { ENDED_FINALIZE, ENDED_ABORT, ENDED_EXIT, ENDED_SIGNAL, ENDED_UNSEEN };

struct trace_process {
    uint64_t job, rank, ranks, is_spawned, pid;
    uint64_t clock;                  /* equal for processes that claim to read the same one */
    uint64_t origin, ticks_a_second; /* all other ticks count from the origin */
    uint64_t wall, monotonic;        /* nanoseconds at the origin */
};

/* Nanoseconds since each rank's own origin. The offset is zigzagged. */
struct trace_clock {
    uint64_t at, offset, error;
};

/* A communicator that may reach into another job, which this process cannot name by itself. */
struct trace_link {
    uint64_t serial;
    uint64_t family, path; /* name this side of it */
    uint64_t is_root, side, rendezvous, ticks;
};

struct trace_create {
    uint64_t time, serial;
    uint64_t family, path; /* the serial of the link that it descends from, or 0, and how */
    uint64_t rank, size, remote_size, side, is_predefined;
};

struct trace_record {
    enum trace_type type;
    union {
        uint64_t numbers[TRACE_NUMBER_LIMIT];
        uint64_t time; /* in the file, the zigzagged change since the thread's last record */
        struct trace_process process;
        struct trace_clock clock;
        struct trace_link link;
        struct trace_create create;
        struct {
            uint64_t ending, dropped;
        } end;
        struct {
            uint64_t time, number, kind;
        } name; /* and REGION_BEGIN */
        struct {
            uint64_t time, duration, name, flags, serial;
            uint64_t peer, tag; /* plus 1, or 0 for none */
            uint64_t bytes, site;
        } call;
        struct {
            uint64_t time, duration, name, site; /* the first three lie as in a call */
            uint64_t count, busy;                /* ticks inside the calls */
        } polls;
        struct {
            uint64_t time, number, identity;
        } site;
        struct {
            uint64_t identity;
        } place;
        struct {
            uint64_t time, age; /* of the call that started the request */
        } done;
        struct {
            uint64_t time, serial, turn;
        } meeting;
        struct {
            uint64_t time, serial, peer, tag, bytes;
            uint64_t age;      /* of an arrival's receive, or of a cancelled send */
            uint64_t is_bound; /* fewer bytes may have arrived */
        } message;
        struct {
            uint64_t time, serial, peer, tag, count, is_arrival;
        } skipped;
        struct {
            uint64_t time, serial;
        } communicator;
    };
    const char *text; /* not terminated once it is decoded */
    size_t text_length;
};

static inline uint64_t zigzag(uint64_t signed_value)
{
    return signed_value << 1 ^ (0 - (signed_value >> 63));
}

static inline uint64_t unzigzag(uint64_t value)
{
    return value >> 1 ^ (0 - (value & 1));
}

static inline uint8_t *trace_put_number(uint8_t *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (uint8_t)(number | 0x80);
    *to++ = (uint8_t)number;
    return to;
}

/* Writes at most TRACE_RECORD_BYTES, cutting `text`, which is terminated. Returns their end. */
uint8_t *trace_encode(uint8_t *to, const struct trace_record *record);

/* Returns the end of the record, or NULL if there is no whole and valid one before `end`. One of an
 * earlier version is brought up to the present one. */
const uint8_t *trace_decode(const uint8_t *from, const uint8_t *end, unsigned version,
                            struct trace_record *record);

struct trace_header {
    uint32_t length, thread;
    uint64_t ticks,
        nanoseconds;   /* of the monotonic clock; both from the origin, as it is written */
    uint32_t checksum; /* of the records */
};

uint32_t trace_checksum(const uint8_t *bytes, size_t length);
void trace_encode_header(uint8_t to[TRACE_HEADER_BYTES], const struct trace_header *header);
bool trace_decode_header(const uint8_t from[TRACE_HEADER_BYTES], struct trace_header *header);

/* Hashes for identities. */
uint64_t trace_mix(uint64_t hash, uint64_t more);
uint64_t trace_mix_bytes(uint64_t hash, const void *bytes, size_t length);

/* Where the logs of a profile are: app.trace for app.jsonl, and for those of the jobs that it
 * spawns. False if the name is too long. */
bool trace_directory_of(const char *profile, char directory[PATH_MAX]);

#endif
