/* Programs that spawn, connect and join. */
#include "scenario.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

static char out[64], in[64];

/* Each rank of the first side sends to the second's rank 0, which answers. */
static void talk(MPI_Comm inter, int is_first, const char *name)
{
    char found[MPI_MAX_OBJECT_NAME];
    int length = 0, own = 0, peers = 0;
    MPI_Comm_set_name(inter, name);
    MPI_Comm_get_name(inter, found, &length);
    EXPECT(!strcmp(found, name));
    MPI_Comm_rank(inter, &own);
    MPI_Comm_remote_size(inter, &peers);
    if (is_first) {
        MPI_Send(out, 10 + own, MPI_BYTE, 0, 0, inter);
        MPI_Recv(in, 64, MPI_BYTE, 0, 0, inter, MPI_STATUS_IGNORE);
    }
    for (int peer = 0; !is_first && own == 0 && peer < peers; peer++) {
        MPI_Recv(in, 64, MPI_BYTE, peer, 0, inter, MPI_STATUS_IGNORE);
        MPI_Send(out, 20 + peer, MPI_BYTE, peer, 0, inter);
    }
}

static void merge(MPI_Comm inter, int high)
{
    MPI_Comm all = MPI_COMM_NULL;
    MPI_Intercomm_merge(inter, high, &all);
    MPI_Comm_set_name(all, "everyone");
    MPI_Barrier(all);
    MPI_Comm_free(&all);
}

static void child(void)
{
    MPI_Comm parent = MPI_COMM_NULL;
    MPI_Comm_get_parent(&parent);
    talk(parent, 0, arguments[2]);
    if (!strcmp(arguments[2], "one"))
        merge(parent, 1);
    MPI_Comm_disconnect(&parent);
}

static void parent(void)
{
    char scenario[] = "child", one[] = "one", two[] = "two";
    char *first[] = {scenario, one, NULL}, *second[] = {scenario, two, NULL};
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm_spawn(arguments[0], first, 1, MPI_INFO_NULL, ranks - 1, WORLD, &inter,
                   MPI_ERRCODES_IGNORE);
    talk(inter, 1, one);
    merge(inter, 0);
    MPI_Comm_disconnect(&inter);
    MPI_Comm_spawn_multiple(2, (char *[]){arguments[0], arguments[0]}, (char **[]){second, second},
                            (int[]){1, 1}, (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, WORLD,
                            &inter, MPI_ERRCODES_IGNORE);
    talk(inter, 1, two);
    MPI_Comm_disconnect(&inter);
}

/* The client learns from `parent` that the name is published, and then connects twice. */
static void client(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm parent = MPI_COMM_NULL, inter = MPI_COMM_NULL;
    MPI_Comm_get_parent(&parent);
    MPI_Barrier(parent);
    MPI_Lookup_name("netbench-test", MPI_INFO_NULL, port);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &inter);
        talk(inter, 0, i ? "again" : "service");
        MPI_Comm_disconnect(&inter);
    }
    MPI_Comm_disconnect(&parent);
}

static void server(void)
{
    char port[MPI_MAX_PORT_NAME] = "", scenario[] = "client";
    MPI_Comm other = MPI_COMM_NULL, inter = MPI_COMM_NULL;
    MPI_Comm_spawn(arguments[0], (char *[]){scenario, NULL}, 1, MPI_INFO_NULL, 0, WORLD, &other,
                   MPI_ERRCODES_IGNORE);
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("netbench-test", MPI_INFO_NULL, port);
    }
    MPI_Barrier(other);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &inter);
        talk(inter, 1, i ? "again" : "service");
        MPI_Comm_disconnect(&inter);
    }
    if (rank == 0) {
        MPI_Unpublish_name("netbench-test", MPI_INFO_NULL, port);
        MPI_Close_port(port);
    }
    MPI_Comm_disconnect(&other);
}

/* One of two jobs with a launcher each. The port passes through a file. */
static void apart(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    const int accepts = !strcmp(arguments[2], "accept");
    MPI_Comm inter = MPI_COMM_NULL;
    if (accepts) {
        MPI_Open_port(MPI_INFO_NULL, port);
        EXPECT(symlink(port, "port") == 0);
    }
    while (!accepts && readlink("port", port, sizeof port - 1) < 0)
        sleep_milliseconds(10);
    (accepts ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, WORLD, &inter);
    talk(inter, accepts, "apart");
    MPI_Comm_disconnect(&inter);
}

/* Between ranks 0 and 1, over loopback. */
static int connected_socket(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    const int own = socket(AF_INET, SOCK_STREAM, 0);
    if (rank == 0)
        EXPECT(bind(own, (struct sockaddr *)&address, length) == 0 && listen(own, 1) == 0 &&
               getsockname(own, (struct sockaddr *)&address, &length) == 0);
    MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, WORLD);
    if (rank == 0)
        return accept(own, NULL, NULL);
    EXPECT(connect(own, (struct sockaddr *)&address, length) == 0);
    return own;
}

static void join(void)
{
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm_join(connected_socket(), &inter);
    talk(inter, rank == 0, "joined");
    MPI_Comm_disconnect(&inter);
}

static MPI_Comm made;
static int handled;

static void report(const char *call, int code)
{
    int kind = 0;
    MPI_Error_class(code, &kind);
    printf("%s: class %d, handled %d, handle %s\n", call, kind, handled,
           made == MPI_COMM_SELF   ? "unchanged"
           : made == MPI_COMM_NULL ? "null"
                                   : "changed");
    made = MPI_COMM_SELF;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature */
static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    handled++;
}

#define TRY(call, ...) report(#call, call(__VA_ARGS__))

/* Each call in a way that a library may refuse, and that reaches for no other process. */
static void refused(void)
{
    char port[MPI_MAX_PORT_NAME] = "", name[MPI_MAX_OBJECT_NAME];
    int length = 0;
    MPI_Comm none = MPI_COMM_NULL;
    MPI_Errhandler handler = MPI_ERRORS_RETURN;
    if (!strcmp(arguments[2], "handler"))
        MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    made = MPI_COMM_SELF;
    TRY(MPI_Comm_spawn, arguments[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, none, &made,
        MPI_ERRCODES_IGNORE);
    TRY(MPI_Comm_spawn_multiple, 1, arguments, MPI_ARGVS_NULL, (int[]){1},
        (MPI_Info[]){MPI_INFO_NULL}, 0, none, &made, MPI_ERRCODES_IGNORE);
    TRY(MPI_Comm_get_parent, &made);
    TRY(MPI_Comm_accept, port, MPI_INFO_NULL, 0, none, &made);
    TRY(MPI_Comm_connect, port, MPI_INFO_NULL, 0, none, &made);
    TRY(MPI_Comm_disconnect, &none);
    TRY(MPI_Comm_join, -1, NULL);
    TRY(MPI_Comm_set_name, none, "nothing");
    TRY(MPI_Comm_get_name, WORLD, NULL, &length);
    TRY(MPI_Open_port, MPI_INFO_NULL, NULL);
    TRY(MPI_Close_port, NULL);
    TRY(MPI_Publish_name, NULL, MPI_INFO_NULL, port);
    TRY(MPI_Lookup_name, NULL, MPI_INFO_NULL, name);
    TRY(MPI_Unpublish_name, NULL, MPI_INFO_NULL, port);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"parent", parent}, {"child", child}, {"server", server},   {"client", client},
        {"apart", apart},   {"join", join},   {"refused", refused}, {NULL, NULL},
    };
    return run_scenario(argc, argv, scenarios);
}
