#include "ports/counters.h"

#include "base/array.h"
#include "system/ports.h"
#include "system/sysfile.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* An RDMA port has InfiniBand's standard counters, its driver's own, or both. Early EFA drivers
 * keep theirs with the device, which has one port. */
enum folder { STANDARD, DRIVER, DEVICE, INTERFACE };
static const char *const folders[] = {"counters", "hw_counters", "../../hw_counters", "statistics"};

enum meaning { SENT, RECEIVED, PACKETS_SENT, PACKETS_RECEIVED, FAULT, ROUTINE };

/* Of the rows that give one amount, the first that a port has counts. */
static const struct counter {
    enum folder folder;
    const char *name;
    enum meaning meaning;
    unsigned bits; /* at which it sticks, or 0. Those of data have 32 only on older adapters */
} table[] = {{STANDARD, "port_xmit_data", SENT, 32},
             {STANDARD, "port_rcv_data", RECEIVED, 32},
             {STANDARD, "port_xmit_packets", PACKETS_SENT, 32},
             {STANDARD, "port_rcv_packets", PACKETS_RECEIVED, 32},
             {STANDARD, "symbol_error", FAULT, 16},
             {STANDARD, "link_error_recovery", FAULT, 8},
             {STANDARD, "link_downed", FAULT, 8},
             {STANDARD, "port_rcv_errors", FAULT, 16},
             {STANDARD, "port_rcv_remote_physical_errors", FAULT, 16},
             {STANDARD, "local_link_integrity_errors", FAULT, 4},
             {STANDARD, "excessive_buffer_overrun_errors", FAULT, 4},
             {STANDARD, "port_xmit_discards", FAULT, 16},
             /* mlx5 */
             {DRIVER, "rx_icrc_encapsulated", FAULT},
             {DRIVER, "local_ack_timeout_err", FAULT},
             {DRIVER, "packet_seq_err", FAULT},
             {DRIVER, "out_of_sequence", FAULT},
             {DRIVER, "implied_nak_seq_err", FAULT},
             {DRIVER, "roce_adp_retrans", ROUTINE},
             {DRIVER, "duplicate_request", ROUTINE},
             /* Soft RoCE */
             {DRIVER, "sent_pkts", PACKETS_SENT},
             {DRIVER, "rcvd_pkts", PACKETS_RECEIVED},
             {DRIVER, "retry_exceeded_err", FAULT},
             {DRIVER, "rcvd_seq_err", FAULT},
             {DRIVER, "out_of_seq_request", FAULT},
             {DRIVER, "completer_retry_err", ROUTINE},
             /* EFA */
             {DRIVER, "tx_bytes", SENT},
             {DRIVER, "rx_bytes", RECEIVED},
             {DRIVER, "tx_pkts", PACKETS_SENT},
             {DRIVER, "rx_pkts", PACKETS_RECEIVED},
             {DRIVER, "unresponsive_remote_events", FAULT},
             {DRIVER, "impaired_remote_conn_events", FAULT},
             {DRIVER, "retrans_timeout_events", ROUTINE},
             {DRIVER, "retrans_pkts", ROUTINE},
             {DRIVER, "rx_drops", ROUTINE},
             {DEVICE, "tx_bytes", SENT},
             {DEVICE, "rx_bytes", RECEIVED},
             {DEVICE, "rx_drops", ROUTINE},

             {INTERFACE, "tx_bytes", SENT},
             {INTERFACE, "rx_bytes", RECEIVED},
             {INTERFACE, "tx_packets", PACKETS_SENT},
             {INTERFACE, "rx_packets", PACKETS_RECEIVED},
             {INTERFACE, "rx_crc_errors", FAULT},
             {INTERFACE, "rx_errors", FAULT},
             {INTERFACE, "tx_errors", FAULT},
             {INTERFACE, "tx_carrier_errors", FAULT},
             {INTERFACE, "rx_missed_errors", ROUTINE},
             {INTERFACE, "rx_dropped", ROUTINE},
             {INTERFACE, "tx_dropped", ROUTINE}};

static const uint64_t unread = UINT64_MAX;
static const double longest_wait = 0.1, kernel_tick = 0.01;

struct port_reading {
    struct port_facts facts;
    double lifespan;
    uint64_t values[LENGTH(table)];
};

static struct port_reading read_port(const char *path, const struct port_facts *facts)
{
    struct port_reading reading = {*facts};
    const bool is_rdma = port_is_rdma(facts);
    uint64_t milliseconds = 0;
    for (enum folder folder = DRIVER; is_rdma && folder <= DEVICE; folder++)
        if (sysfile_count(&milliseconds, "%s/%s/lifespan", path, folders[folder]))
            reading.lifespan = fmax(reading.lifespan, (double)milliseconds / 1000);
    for (size_t i = 0; i < LENGTH(table); i++) {
        reading.values[i] = unread;
        if (is_rdma != (table[i].folder == INTERFACE))
            sysfile_count(&reading.values[i], "%s/%s/%s", path, folders[table[i].folder],
                          table[i].name);
    }
    return reading;
}

/* A bond, a bridge or a VLAN counts again what the ports under it do. */
static bool is_stacked(const char *path)
{
    glob_t found = {0};
    const bool has_lower = glob(text_of("%s/lower_*", path).text, 0, NULL, &found) == 0;
    globfree(&found);
    return has_lower;
}

static void take_first(void *context, const char *path, const struct port_facts *facts)
{
    struct port_counters *counters = context;
    if (!port_is_live(facts) || is_stacked(path) || !RESERVE(counters->first, counters->count, 1))
        return;
    const struct port_reading reading = read_port(path, facts);
    counters->first[counters->count++] = reading;
    if (reading.lifespan <= longest_wait)
        counters->lifespan = fmax(counters->lifespan, reading.lifespan);
}

void port_counters_start(struct port_counters *counters, const char *root)
{
    *counters = (struct port_counters){root};
    ports_visit(root, take_first, counters);
}

static void count_changes(struct port_traffic *port, const struct port_reading *first,
                          const struct port_reading *last, double seconds)
{
    /* What is cached for too long to wait for can miss that much of the run. */
    const bool is_stale = last->lifespan > longest_wait && seconds < 20 * last->lifespan;
    double amounts[FAULT] = {NAN, NAN, NAN, NAN};
    for (size_t i = 0; i < LENGTH(table); i++) {
        const struct counter *counter = &table[i];
        const uint64_t before = first->values[i], after = last->values[i];
        /* A counter that fell was reset, or wrapped, and nothing tells how often. */
        if (after == unread || after < before || (is_stale && counter->folder != STANDARD))
            continue;
        const bool is_stuck = counter->bits && after == (UINT64_C(1) << counter->bits) - 1;
        const double rise = (double)(after - before);
        const double unit = counter->folder == STANDARD && counter->meaning <= RECEIVED ? 4 : 1;
        if (counter->meaning >= FAULT && (rise > 0 || is_stuck))
            port_add_error(port, counter->name, rise > 0 ? rise : (double)NAN,
                           counter->meaning == ROUTINE);
        else if (counter->meaning < FAULT && !is_stuck && isnan(amounts[counter->meaning]))
            amounts[counter->meaning] = unit * rise;
    }
    port->sent = amounts[SENT];
    port->received = amounts[RECEIVED];
    port->packets = amounts[PACKETS_SENT] + amounts[PACKETS_RECEIVED];
}

/* The number that a file such as "16.0 GT/s PCIe" starts with, unless it is below `least`. */
static double device_number(const char *device, const char *name, double least)
{
    char line[64] = "", *end = NULL;
    sysfile_line(line, sizeof line, "%s/%s", device, name);
    const double number = strtod(line, &end);
    return end > line && number >= least ? number : (double)NAN;
}

static void read_device(struct port_traffic *port, const char *path)
{
    const struct long_text device =
        text_of("%s/%sdevice", path, port_is_rdma(&port->facts) ? "../../" : "");
    port->pcie = (struct pcie_link){device_number(device.text, "current_link_speed", 1),
                                    device_number(device.text, "current_link_width", 1)};
    port->numa_node = device_number(device.text, "numa_node", 0);
    if (!strcmp(port->facts.kind, "roce"))
        sysfile_line(port->interface, sizeof port->interface, "%s/gid_attrs/ndevs/0", path);
}

struct last_visit {
    const struct port_counters *counters;
    double seconds;
    struct port_traffic *ports;
    size_t count;
};

/* On a host with too many, a busier interface takes the place of the quietest. */
static void keep(struct last_visit *visit, const struct port_traffic *port)
{
    struct port_traffic *place = NULL;
    if (visit->count < MAX_COUNTED_PORTS) {
        visit->ports[visit->count++] = *port;
        return;
    }
    for (struct port_traffic *kept = visit->ports; kept < visit->ports + visit->count; kept++)
        if (kept->packets < (place ? place : port)->packets)
            place = kept;
    if (place)
        *place = *port;
}

static void take_last(void *context, const char *path, const struct port_facts *facts)
{
    struct last_visit *visit = context;
    const struct port_reading *first = NULL;
    for (size_t i = 0; i < visit->counters->count; i++)
        if (!strcmp(visit->counters->first[i].facts.name, facts->name))
            first = &visit->counters->first[i];
    struct port_traffic port = port_traffic_blank();
    port.facts = *facts;
    if (first) {
        const struct port_reading last = read_port(path, facts);
        count_changes(&port, first, &last, visit->seconds);
    }
    if (!port_is_rdma(facts) && (!first || (port.sent + port.received <= 0 && !port.error_count)))
        return;
    read_device(&port, path);
    keep(visit, &port);
}

size_t port_counters_stop(struct port_counters *counters, double seconds,
                          struct port_traffic ports[MAX_COUNTED_PORTS])
{
    struct timespec wait = {.tv_nsec = (long)((counters->lifespan + kernel_tick) * 1e9)};
    while (counters->lifespan > 0 && nanosleep(&wait, &wait) != 0)
        continue;
    struct last_visit visit = {counters, seconds, ports};
    if (counters->root)
        ports_visit(counters->root, take_last, &visit);
    free(counters->first);
    *counters = (struct port_counters){0};
    return visit.count;
}
