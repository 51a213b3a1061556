/* What is wrong with a job's ports: one line for each kind, with a count and the worst host. */
#include "ports/hosts.h"
#include "records/ports_text.h"

#include <math.h>
#include <string.h>

/* Each of these weighs one kind of trouble at a port. Above 0, it also puts it in words. */

static double fell_back(const struct host_traffic *host, const struct port_traffic *port,
                        struct long_text *words)
{
    if (!host->fell_back || port->use == USE_NONE)
        return 0;
    *words = describe_port_kind(&port->facts, 1);
    return 1;
}

static double beside_tcp(const struct host_traffic *host, const struct port_traffic *port,
                         struct long_text *words)
{
    const bool used_tcp = host->transport == TRANSPORT_TCP || host->transport == TRANSPORT_MIXED;
    if (!used_tcp || !host->ranks.has_crossed || !port_is_rdma(&port->facts) ||
        !port_is_live(&port->facts))
        return 0;
    *words = describe_port_kind(&port->facts, 1);
    return fmax(port->facts.rate, 1);
}

static double trained_low(const struct host_traffic *host, const struct port_traffic *port,
                          struct long_text *words)
{
    (void)host;
    *words = describe_training(port);
    return *words->text ? 1 : 0;
}

static double errors_rose(const struct host_traffic *host, const struct port_traffic *port,
                          struct long_text *words)
{
    (void)host;
    *words = describe_errors(port);
    return notable_errors(port);
}

/* A slower port, or one of another kind, is most likely another network. */
static double idle_rails(const struct host_traffic *host, const struct port_traffic *port,
                         struct long_text *words)
{
    if (port->use != USE_CARRIED || !port_is_rdma(&port->facts) ||
        host_payload(host) < AMPLE_PAYLOAD)
        return 0;
    size_t rails = 0, idle = 0;
    for (const struct port_traffic *rail = host->ports; rail < host->ports + host->port_count;
         rail++)
        if (port_is_live(&rail->facts) && !strcmp(rail->facts.kind, port->facts.kind) &&
            !(rail->facts.rate < port->facts.rate)) {
            rails++;
            idle += rail->use == USE_NONE;
        }
    *words = text_of("%zu of %zu rails used", rails - idle, rails);
    return (double)idle;
}

static double far_from_ranks(const struct host_traffic *host, const struct port_traffic *port,
                             struct long_text *words)
{
    const uint64_t nodes = host->ranks.numa_nodes;
    if (port->use != USE_CARRIED || !nodes)
        return 0;
    for (const struct port_traffic *other = host->ports; other < host->ports + host->port_count;
         other++)
        if (other->use == USE_CARRIED &&
            (!(other->numa_node < 64) || nodes >> (unsigned)other->numa_node & 1))
            return 0;
    *words = text_of("NUMA node %.0f", port->numa_node);
    return 1;
}

/* Its data must then cross between the sockets, where direct access to a GPU is slow or absent. */
static double far_from_gpus(const struct host_traffic *host, const struct port_traffic *port,
                            struct long_text *words)
{
    uint64_t far = port->use == USE_CARRIED ? host->ranks.gpu_nodes : 0;
    for (const struct port_traffic *other = host->ports; other < host->ports + host->port_count;
         other++)
        if (other->use == USE_CARRIED)
            far &= other->numa_node < 64 ? ~(UINT64_C(1) << (unsigned)other->numa_node) : 0;
    if (!far)
        return 0;
    int node = 0;
    while (!(far >> node & 1))
        node++;
    *words = text_of("NUMA node %.0f, and a GPU on node %d", port->numa_node, node);
    return 1;
}

static const struct trouble {
    double (*weigh)(const struct host_traffic *host, const struct port_traffic *port,
                    struct long_text *words);
    const char *what, *advice;
} troubles[MAX_PORT_WARNINGS] = {
    {fell_back, "only TCP was used, in a job that also used RDMA,",
     "check the adapter and its driver there"},
    {beside_tcp, "TCP carried messages beside a live RDMA port",
     "these are not the fabric's figures, so check UCX_TLS, FI_PROVIDER and the library's build"},
    {trained_low, "a port or its PCIe link trained lower than its peers'",
     "check its cable and its slot"},
    {errors_rose, "errors rose", "look for a bad cable or a congested switch"},
    {idle_rails, "some rails were idle",
     "to use them, start more ranks a host, or see UCX_NET_DEVICES and UCX_MAX_RNDV_RAILS"},
    {far_from_ranks, "ranks ran on another NUMA node than their port",
     "bind them to cores of that node"},
    {far_from_gpus, "a GPU was far from every port that carried data",
     "choose a nearer one with --gpus, or its port with UCX_NET_DEVICES or NCCL_IB_HCA"}};

size_t list_port_warnings(const struct host_traffic *hosts, size_t count,
                          struct error warnings[MAX_PORT_WARNINGS])
{
    size_t listed = 0;
    for (const struct trouble *trouble = troubles; trouble < troubles + LENGTH(troubles);
         trouble++) {
        struct long_text example = {""}, words = {""};
        double worst = 0;
        size_t troubled = 0;
        for (const struct host_traffic *host = hosts; host < hosts + count; host++) {
            bool has_it = false;
            for (size_t i = 0; i < host->port_count; i++) {
                const double weight = trouble->weigh(host, &host->ports[i], &words);
                has_it |= weight > 0;
                if (weight > worst)
                    example =
                        text_of("%s on %s: %s", host->ports[i].facts.name, host->name, words.text);
                worst = fmax(worst, weight);
            }
            troubled += has_it;
        }
        if (troubled)
            error_set(&warnings[listed++], "%s on %zu of %zu hosts (%s): %s", trouble->what,
                      troubled, count, example.text, trouble->advice);
    }
    return listed;
}
