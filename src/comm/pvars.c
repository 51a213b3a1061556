#include "comm/mpit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if SIMULATED

size_t pvars_list(void (*visit)(const struct pvar_info *variable, void *context), void *context)
{
    (void)visit, (void)context;
    return 0;
}

struct pvar_set *pvars_open(const char *patterns, MPI_Comm comm, MPI_Win window)
{
    (void)patterns, (void)comm, (void)window;
    return NULL;
}

void pvars_close(struct pvar_set *set)
{
    (void)set;
}

struct pvar_totals *pvars_totals(const struct pvar_set *set)
{
    (void)set;
    return NULL;
}

void pvars_begin(struct pvar_set *set)
{
    (void)set;
}

void pvars_end(struct pvar_set *set, struct pvar_totals *totals)
{
    (void)set, (void)totals;
}

#else

struct variable {
    struct pvar_key key;
    int variable_class, binding, readonly, continuous;
    struct mpit_number number;
    MPI_T_pvar_handle handle;
    size_t elements;
    void *before, *after;
    bool has_before;
};

struct pvar_set {
    MPI_T_pvar_session session;
    /* Open MPI keeps the address that a handle was bound with. */
    MPI_Comm comm, world;
    MPI_Win window;
    size_t count;
    struct variable variables[];
};

static const char *class_name(int variable_class)
{
    static const struct {
        int variable_class;
        const char *name;
    } names[] = {
        {MPI_T_PVAR_CLASS_STATE, "state"},
        {MPI_T_PVAR_CLASS_LEVEL, "level"},
        {MPI_T_PVAR_CLASS_SIZE, "size"},
        {MPI_T_PVAR_CLASS_PERCENTAGE, "percentage"},
        {MPI_T_PVAR_CLASS_HIGHWATERMARK, "highwatermark"},
        {MPI_T_PVAR_CLASS_LOWWATERMARK, "lowwatermark"},
        {MPI_T_PVAR_CLASS_COUNTER, "counter"},
        {MPI_T_PVAR_CLASS_AGGREGATE, "aggregate"},
        {MPI_T_PVAR_CLASS_TIMER, "timer"},
    };
    for (size_t i = 0; i < LENGTH(names); i++)
        if (names[i].variable_class == variable_class)
            return names[i].name;
    return "generic";
}

static const char *binding_name(int binding)
{
    return binding == MPI_T_BIND_NO_OBJECT  ? "none"
           : binding == MPI_T_BIND_MPI_COMM ? "communicator"
           : binding == MPI_T_BIND_MPI_WIN  ? "window"
                                            : "other";
}

static int variable_count(void)
{
    int count = 0;
    return mpit_start() && LIBRARY(MPI_T_pvar_get_num)(&count) == MPI_SUCCESS ? count : 0;
}

/* False for an index that is not valid: Open MPI leaves those of the components it unloaded. */
static bool describe(int index, struct variable *variable, char *description, int description_size)
{
    *variable = (struct variable){0};
    int name_size = MPIT_NAME_SIZE - 1, verbosity = 0, atomic = 0;
    MPI_Datatype datatype = MPI_DATATYPE_NULL;
    MPI_T_enum names = MPI_T_ENUM_NULL;
    if (LIBRARY(MPI_T_pvar_get_info)(index, variable->key.name, &name_size, &verbosity,
                                     &variable->variable_class, &datatype, &names, description,
                                     &description_size, &variable->binding, &variable->readonly,
                                     &variable->continuous, &atomic) != MPI_SUCCESS)
        return false;
    variable->number = mpit_number_of(datatype);
    snprintf(variable->key.variable_class, sizeof variable->key.variable_class, "%s",
             class_name(variable->variable_class));
    variable->key.is_change = variable->variable_class == MPI_T_PVAR_CLASS_COUNTER ||
                              variable->variable_class == MPI_T_PVAR_CLASS_AGGREGATE ||
                              variable->variable_class == MPI_T_PVAR_CLASS_TIMER;
    return true;
}

static bool is_readable(const struct variable *variable)
{
    return variable->number.kind != MPIT_NO_NUMBER &&
           (variable->binding == MPI_T_BIND_NO_OBJECT || variable->binding == MPI_T_BIND_MPI_COMM ||
            variable->binding == MPI_T_BIND_MPI_WIN);
}

size_t pvars_list(void (*visit)(const struct pvar_info *variable, void *context), void *context)
{
    size_t valid = 0;
    for (int index = 0, count = variable_count(); index < count; index++) {
        struct variable variable;
        char description[1024] = "";
        if (!describe(index, &variable, description, sizeof description - 1))
            continue;
        visit(&(struct pvar_info){variable.key.name, variable.key.variable_class,
                                  binding_name(variable.binding), description,
                                  is_readable(&variable)},
              context);
        valid++;
    }
    return valid;
}

static void start(const struct pvar_set *set, const struct variable *variable)
{
    if (!variable->continuous)
        LIBRARY(MPI_T_pvar_start)(set->session, variable->handle);
}

static void stop(const struct pvar_set *set, const struct variable *variable)
{
    if (!variable->continuous)
        LIBRARY(MPI_T_pvar_stop)(set->session, variable->handle);
}

static bool read_into(const struct pvar_set *set, const struct variable *variable, void *array)
{
    return LIBRARY(MPI_T_pvar_read)(set->session, variable->handle, array) == MPI_SUCCESS;
}

static void unbind(const struct pvar_set *set, struct variable *variable)
{
    LIBRARY(MPI_T_pvar_handle_free)(set->session, &variable->handle);
    free(variable->before);
    free(variable->after);
}

/* True only if the variable can really be read on that object. */
static bool bind_to(const struct pvar_set *set, struct variable *variable, int index, void *object)
{
    int elements = 0;
    if (LIBRARY(MPI_T_pvar_handle_alloc)(set->session, index, object, &variable->handle,
                                         &elements) != MPI_SUCCESS)
        return false;
    variable->elements = elements > 0 ? (size_t)elements : 0;
    variable->before = calloc(variable->elements + 1, MPIT_ELEMENT_SIZE);
    variable->after = calloc(variable->elements + 1, MPIT_ELEMENT_SIZE);
    start(set, variable);
    const bool works = elements > 0 && variable->before && variable->after &&
                       read_into(set, variable, variable->before);
    stop(set, variable);
    if (!works)
        unbind(set, variable);
    return works;
}

static bool bind_variable(struct pvar_set *set, struct variable *variable, int index)
{
    if (variable->binding == MPI_T_BIND_MPI_WIN)
        return set->window != MPI_WIN_NULL && bind_to(set, variable, index, &set->window);
    /* Open MPI's message counts cover every communicator, but are read only through the world. */
    if (variable->binding == MPI_T_BIND_MPI_COMM)
        return (set->comm != MPI_COMM_NULL && bind_to(set, variable, index, &set->comm)) ||
               bind_to(set, variable, index, &set->world);
    return bind_to(set, variable, index, NULL);
}

struct pvar_set *pvars_open(const char *patterns, MPI_Comm comm, MPI_Win window)
{
    const int count = variable_count();
    struct pvar_set *set = calloc(1, sizeof *set + (size_t)count * sizeof *set->variables);
    if (!set || count == 0 || LIBRARY(MPI_T_pvar_session_create)(&set->session) != MPI_SUCCESS) {
        free(set);
        return NULL;
    }
    set->comm = comm;
    set->world = MPI_COMM_WORLD;
    set->window = window;
    for (int index = 0; index < count; index++) {
        struct variable *variable = &set->variables[set->count];
        char description[2];
        if (describe(index, variable, description, sizeof description) && is_readable(variable) &&
            mpit_matches(patterns, variable->key.name) && bind_variable(set, variable, index))
            set->count++;
    }
    if (set->count > 0)
        return set;
    pvars_close(set);
    return NULL;
}

void pvars_close(struct pvar_set *set)
{
    if (!set)
        return;
    for (size_t i = 0; i < set->count; i++)
        unbind(set, &set->variables[i]);
    LIBRARY(MPI_T_pvar_session_free)(&set->session);
    free(set);
}

struct pvar_totals *pvars_totals(const struct pvar_set *set)
{
    struct pvar_totals *totals =
        set ? calloc(1, sizeof *totals + set->count * sizeof *totals->items) : NULL;
    for (; totals && totals->count < set->count; totals->count++)
        totals->items[totals->count].key = set->variables[totals->count].key;
    return totals;
}

void pvars_begin(struct pvar_set *set)
{
    for (size_t i = 0; set && i < set->count; i++) {
        struct variable *variable = &set->variables[i];
        start(set, variable);
        if (!variable->readonly && (variable->variable_class == MPI_T_PVAR_CLASS_HIGHWATERMARK ||
                                    variable->variable_class == MPI_T_PVAR_CLASS_LOWWATERMARK))
            LIBRARY(MPI_T_pvar_reset)(set->session, variable->handle);
        variable->has_before = read_into(set, variable, variable->before);
    }
}

/* Integers are subtracted as such: a double loses the low bits, and a narrow counter wraps. */
static double element_change(const struct variable *variable, size_t index)
{
    const struct mpit_number number = variable->number;
    if (number.kind == MPIT_REAL)
        return mpit_value(number, variable->after, index) -
               mpit_value(number, variable->before, index);
    const uint64_t step =
        mpit_bits(number, variable->after, index) - mpit_bits(number, variable->before, index);
    const bool wraps =
        variable->key.is_change && number.kind == MPIT_UNSIGNED && number.size == sizeof(uint32_t);
    return wraps ? (double)(uint32_t)step : (double)(int64_t)step;
}

static void accumulate(const struct variable *variable, struct pvar_total *total)
{
    double value = 0;
    for (size_t i = 0; i < variable->elements; i++) {
        value += mpit_value(variable->number, variable->after, i);
        total->change += element_change(variable, i);
    }
    if (variable->key.is_change)
        value = total->change;
    else if (total->was_read && variable->variable_class == MPI_T_PVAR_CLASS_HIGHWATERMARK)
        value = fmax(value, total->value);
    else if (total->was_read && variable->variable_class == MPI_T_PVAR_CLASS_LOWWATERMARK)
        value = fmin(value, total->value);
    total->value = value;
    total->was_read = true;
}

void pvars_end(struct pvar_set *set, struct pvar_totals *totals)
{
    for (size_t i = 0; set && totals && i < min_u64(set->count, totals->count); i++) {
        const struct variable *variable = &set->variables[i];
        if (variable->has_before && read_into(set, variable, variable->after) &&
            !strcmp(variable->key.name, totals->items[i].key.name))
            accumulate(variable, &totals->items[i]);
    }
    /* Only now, since in Open MPI stopping one variable stops its relatives too. */
    for (size_t i = 0; set && i < set->count; i++)
        stop(set, &set->variables[i]);
}

#endif
