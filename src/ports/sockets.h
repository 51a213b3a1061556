/* What this process's open TCP sockets have carried. No other job has a part in it. */
#ifndef NETBENCH_PORTS_SOCKETS_H
#define NETBENCH_PORTS_SOCKETS_H

/* Bytes are in and out together. They are NAN where the kernel does not tell. */
struct socket_counts {
    double remote, local;   /* with other addresses, and with the socket's own */
    double retransmissions; /* segments, to other addresses */
};

struct socket_counts sockets_count(void);

#endif
