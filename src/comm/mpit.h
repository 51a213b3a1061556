/* What the files behind comm/pvars.h share. */
#ifndef NETBENCH_COMM_MPIT_H
#define NETBENCH_COMM_MPIT_H

#include "comm/pvars.h"

enum { MPIT_NAME_SIZE = 256 };

/* The standard lets variables of different classes share a name. */
struct pvar_key {
    char name[MPIT_NAME_SIZE];
    char variable_class[16];
    bool is_change;
};

struct pvar_total {
    struct pvar_key key;
    bool was_read;
    double value, change;
};

struct pvar_totals {
    size_t count;
    struct pvar_total items[];
};

/* Room for one element of any datatype that MPI_T uses. */
enum { MPIT_ELEMENT_SIZE = 8 };

struct mpit_number {
    enum { MPIT_NO_NUMBER, MPIT_SIGNED, MPIT_UNSIGNED, MPIT_REAL } kind;
    size_t size;
};

/* False if the library has no MPI_T. */
bool mpit_start(void);

bool mpit_matches(const char *patterns, const char *name);

struct mpit_number mpit_number_of(MPI_Datatype datatype);

/* Element `index` of an array of such numbers. The first is for integers, and extends the sign. */
uint64_t mpit_bits(struct mpit_number number, const void *array, size_t index);
double mpit_value(struct mpit_number number, const void *array, size_t index);

#endif
