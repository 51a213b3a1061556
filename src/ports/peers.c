/* Which ports stand out: by how they trained, or by their errors. */
#include "base/statistics.h"
#include "ports/hosts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_name(const void *left, const void *right)
{
    const struct port_facts *a = &(*(const struct port_traffic *const *)left)->facts;
    const struct port_facts *b = &(*(const struct port_traffic *const *)right)->facts;
    const int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->kind, b->kind);
}

enum trait { RATE, PCIE_SPEED, PCIE_WIDTH, TRAITS };

/* A port that is down still shows some rate. */
static double trait_of(const struct port_traffic *port, enum trait trait)
{
    if (trait == RATE)
        return port_is_live(&port->facts) ? port->facts.rate : 0;
    return trait == PCIE_SPEED ? port->pcie.speed : port->pcie.width;
}

/* The usual value is the one that half of the ports reach, so the better of two. */
static void compare_trait(struct port_traffic *const *ports, size_t count, enum trait trait,
                          double *values)
{
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        values[known] = trait_of(ports[i], trait);
        known += isnan(values[known]) ? 0 : 1;
    }
    sort_values(values, known);
    for (size_t i = 0; known && i < count; i++) {
        double *const usual[] = {&ports[i]->peer_rate, &ports[i]->peer_pcie.speed,
                                 &ports[i]->peer_pcie.width};
        if (trait_of(ports[i], trait) < values[known / 2])
            *usual[trait] = values[known / 2];
    }
}

bool compare_with_peers(struct host_traffic *hosts, size_t count)
{
    size_t total = 0, listed = 0;
    for (size_t i = 0; i < count; i++)
        total += hosts[i].port_count;
    struct port_traffic **ports = calloc(total + 1, sizeof(void *));
    double *values = calloc(total + 1, sizeof *values);
    const bool fine = ports && values;
    for (size_t i = 0; fine && i < count; i++)
        for (size_t p = 0; p < hosts[i].port_count; p++)
            ports[listed++] = &hosts[i].ports[p];
    if (fine)
        qsort(ports, listed, sizeof(void *), by_name);
    for (size_t first = 0, end = 0; first < listed; first = end) {
        bool matters = false;
        for (; end < listed && !by_name(&ports[first], &ports[end]); end++)
            matters |= ports[end]->use == USE_CARRIED || ports[end]->use == USE_UNKNOWN;
        for (enum trait trait = RATE; matters && trait < TRAITS; trait++)
            compare_trait(ports + first, end - first, trait, values);
    }
    free(ports);
    free(values);
    return fine;
}

/* Drops and retransmissions count from one in a thousand packets. An interface may count a whole
 * batch of segments as one, so its bytes tell better. */
double notable_errors(const struct port_traffic *port)
{
    const double packets = fmax(port->packets, (port->sent + port->received) / 1500);
    double sum = 0;
    for (size_t i = 0; port->use != USE_NONE && i < port->error_count; i++)
        if (port->errors[i].count >= (port->errors[i].is_routine ? fmax(packets / 1000, 10) : 1))
            sum += port->errors[i].count;
    return sum;
}
