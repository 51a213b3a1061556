#include "analyze/cases/headline.h"

#include "plan/kernel_facts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct reading point_reading(const struct point *point, bool means, enum quantity quantity)
{
    const struct estimate time = point_estimate(point, means, NULL);
    const struct case_record *record = &point->repeats[0]->record;
    if (quantity == QUANTITY_TIME)
        return (struct reading){time.time, time.low, time.high};
    const double amount = quantity == QUANTITY_RATE ? time.moved_bytes
                          : point->bytes            ? time.moved_bytes / (double)point->bytes
                                                    : record->message_rate * headline_time(record);
    return (struct reading){amount / time.time, amount / time.high, amount / time.low};
}

bool may_share_memory(const struct case_record *record)
{
    return record->placement == PLACEMENT_INTRA_NODE ||
           (record->placement == PLACEMENT_UNKNOWN && record->job_ranks);
}

bool are_alike(const struct results *results, const struct case_record *a,
               const struct case_record *b)
{
    const bool one_pair =
        kernel_has(a->kernel, SHOWS_LATENCY) || kernel_has(a->kernel, SHOWS_PEAK_RATE);
    const bool one_scale =
        results->by_nodes && a->nodes && b->nodes ? a->nodes == b->nodes : a->ranks == b->ranks;
    return may_share_memory(a) == may_share_memory(b) && (one_pair || one_scale) && same_work(a, b);
}

double series_distance(const struct results *results, const struct series *series, uint64_t scale)
{
    const struct case_record *first = series->first;
    return 1e4 * series->aside + 1e3 * may_share_memory(first) +
           100 * (double)first->parameter_count + size_distance(scale_of(results, first), scale) +
           0.01 * (first->placement == PLACEMENT_UNKNOWN) + 0.001 * (first->job_ranks > 0);
}

struct long_text describe_scale(const struct results *results, const struct case_record *record)
{
    const uint64_t scale = scale_of(results, record);
    return scale ? text_of("%" PRIu64 " %s%s", scale, results->by_nodes ? "node" : "rank",
                           plural(scale))
                 : (struct long_text){""};
}

struct long_text describe_scales(const struct case_record *record)
{
    struct long_text text = {""};
    if (record->ranks)
        long_text_add(&text, "", "%" PRIu64 " rank%s", record->ranks, plural(record->ranks));
    if (record->nodes)
        long_text_add(&text, ", ", "%" PRIu64 " node%s", record->nodes, plural(record->nodes));
    return *text.text ? text : text_of("unknown");
}

struct column_plan {
    const char *name;
    enum quantity quantity;
    const char *kernels[3];      /* the best first */
    uint64_t bytes, least, most; /* the size wanted, or 0 for the fastest; and those that will do */
};

static const struct column_plan plans[] = {
    {"latency", QUANTITY_TIME, {"pingpong"}, 8, 0, 64},
    {"peak bandwidth", QUANTITY_RATE, {"bandwidth", "msgrate", "pingpong"}, 0, 4 * KIB, UINT64_MAX},
    {"message rate", QUANTITY_MESSAGES, {"msgrate", "bandwidth"}, 8, 1, 64},
    {"allreduce", QUANTITY_TIME, {"allreduce"}, 8, 1, 64},
    {"allreduce", QUANTITY_TIME, {"allreduce"}, MIB, 4 * KIB, UINT64_MAX},
    {"alltoall", QUANTITY_TIME, {"alltoall"}, 8, 1, 64},
    {"alltoall", QUANTITY_TIME, {"alltoall"}, MIB, 4 * KIB, UINT64_MAX},
    {"allgather", QUANTITY_TIME, {"allgather"}, 8, 1, 64},
    {"allgather", QUANTITY_TIME, {"allgather"}, MIB, 4 * KIB, UINT64_MAX},
    {"bcast", QUANTITY_TIME, {"bcast"}, 8, 1, 64},
    {"bcast", QUANTITY_TIME, {"bcast"}, MIB, 4 * KIB, UINT64_MAX},
    {"barrier", QUANTITY_TIME, {"barrier"}, 8, 0, 0}};

/* A series that could fill a system's cell. */
struct candidate {
    struct cell cell;
    size_t row, kernel; /* the second is its place in the plan */
};

struct search {
    const struct headlines *headlines;
    const struct column_plan *plan;
    struct candidate *candidates;
    size_t count;
    bool means;
};

static bool has_failed(const struct point *point)
{
    return point->measured < point->count &&
           point->repeats[point->measured]->record.status == CASE_FAILED;
}

/* Its `series` is NULL if the point is missing, skipped or partial. */
static struct cell cell_at(const struct search *search, const struct series *series,
                           const struct point *point)
{
    if (point && has_failed(point))
        return (struct cell){series, point, {NAN, NAN, NAN}};
    if (!point || point->partial)
        return (struct cell){0};
    const struct reading reading = point_reading(point, search->means, search->plan->quantity);
    return (struct cell){reading.value > 0 && isfinite(reading.value) ? series : NULL, point,
                         reading};
}

static struct cell best_point(const struct search *search, const struct series *series)
{
    const struct column_plan *plan = search->plan;
    struct cell best = {0};
    for (const struct point *point = series->points; point < series->points + series->count;
         point++) {
        if (point->bytes < plan->least || point->bytes > plan->most)
            continue;
        const struct cell cell = cell_at(search, series, point);
        if (cell.series &&
            (!best.series ||
             (plan->bytes ? size_distance(point->bytes, plan->bytes) <
                                size_distance(best.point->bytes, plan->bytes)
                          : cell.reading.value > best.reading.value || isnan(best.reading.value))))
            best = cell;
    }
    return best;
}

/* The series' place among the plan's kernels, or SIZE_MAX. A peak is one pair's. */
static size_t kernel_place(const struct column_plan *plan, const struct series *series)
{
    const struct case_record *first = series->first;
    if (series->aside ||
        (!plan->bytes && kernel_has(first->kernel, IN_ALL_PAIRS) && first->ranks != 2))
        return SIZE_MAX;
    for (size_t i = 0; i < LENGTH(plan->kernels) && plan->kernels[i]; i++)
        if (!strcmp(plan->kernels[i], first->kernel))
            return i;
    return SIZE_MAX;
}

/* The network is what was asked about, so a system that crossed it offers nothing else. */
static void find_candidates(struct search *search)
{
    const struct headlines *headlines = search->headlines;
    for (int pass = 0; pass < 2; pass++)
        for (size_t row = 0; row < headlines->count; row++) {
            const struct system *system = headlines->rows[row].system;
            const size_t first = search->count;
            for (int local = 0; local < 2 && search->count == first; local++)
                for (const struct series *series = system->series;
                     series < system->series + system->series_count; series++) {
                    const size_t kernel = kernel_place(search->plan, series);
                    if (kernel == SIZE_MAX || may_share_memory(series->first) != local)
                        continue;
                    search->means = search->means || point_has_means_only(series->points);
                    const struct cell cell = pass ? best_point(search, series) : (struct cell){0};
                    if (cell.series)
                        APPEND(search->candidates, search->count,
                               (struct candidate){cell, row, kernel});
                }
        }
}

/* The candidate's cell as the basis was taken, or else zeros. */
static struct cell like_cell(const struct search *search, const struct candidate *basis,
                             const struct candidate *other)
{
    if (basis->kernel != other->kernel ||
        !are_alike(search->headlines->results, basis->cell.series->first,
                   other->cell.series->first))
        return (struct cell){0};
    struct cell cell = search->plan->bytes
                           ? cell_at(search, other->cell.series,
                                     point_at(other->cell.series, basis->cell.point->bytes))
                           : other->cell;
    cell.is_like = cell.series != NULL;
    return cell;
}

static size_t count_sharers(const struct search *search, const struct candidate *basis)
{
    size_t count = 0, last = SIZE_MAX;
    for (const struct candidate *other = search->candidates;
         other < search->candidates + search->count; other++)
        if (other->row != last && like_cell(search, basis, other).series) {
            count++;
            last = other->row;
        }
    return count;
}

/* The largest scale that every system reaches. */
static uint64_t reach_of(const struct search *search)
{
    uint64_t reach = UINT64_MAX, most = 0;
    for (size_t i = 0; i < search->count; i++) {
        most = max_u64(
            most, scale_of(search->headlines->results, search->candidates[i].cell.series->first));
        if (i + 1 < search->count && search->candidates[i + 1].row == search->candidates[i].row)
            continue;
        reach = most ? min_u64(reach, most) : reach;
        most = 0;
    }
    return reach;
}

static double distance_of(const struct search *search, const struct candidate *one, uint64_t scale)
{
    const uint64_t wanted = search->plan->bytes;
    return 500 * (double)one->kernel +
           series_distance(search->headlines->results, one->cell.series, scale) +
           (wanted ? 1e-5 * size_distance(one->cell.point->bytes, wanted) : 0);
}

/* The way of taking the figure that most systems share, and of those the one at the largest scale.
 * The plan's own kernel counts double, so that a few systems do not bring in its stand-in. */
static const struct candidate *choose_basis(const struct search *search)
{
    const uint64_t reach = reach_of(search);
    const struct candidate *best = NULL;
    size_t most = 0;
    for (const struct candidate *one = search->candidates; one < search->candidates + search->count;
         one++) {
        size_t sharers = count_sharers(search, one);
        sharers *= one->kernel == 0 && sharers > 1 ? 2 : 1;
        if (!best || sharers > most ||
            (sharers == most &&
             distance_of(search, one, reach) < distance_of(search, best, reach))) {
            best = one;
            most = sharers;
        }
    }
    return best;
}

/* A system that lacks the basis gets what it has nearest to it. */
static void fill_column(struct headlines *headlines, size_t index, const struct search *search)
{
    struct column *column = &headlines->columns[index];
    const struct candidate *basis = choose_basis(search);
    const uint64_t scale = scale_of(headlines->results, basis->cell.series->first);
    column->basis = basis->cell;
    column->is_local = may_share_memory(basis->cell.series->first);
    double least = 0;
    for (const struct candidate *one = search->candidates; one < search->candidates + search->count;
         one++) {
        struct cell *cell = &headlines->rows[one->row].cells[index];
        const struct cell like = like_cell(search, basis, one);
        const double distance = distance_of(search, one, scale) + (like.series ? 0 : 1e6);
        if (cell->series && distance >= least)
            continue;
        *cell = like.series ? like : one->cell;
        least = distance;
    }
    for (size_t row = 0; row < headlines->count; row++) {
        struct cell *cell = &headlines->rows[row].cells[index];
        cell->is_like = cell->is_like && cell->reading.value > 0;
        column->like_count += cell->is_like;
    }
}

/* Collectives that few systems have give way to those that most do. */
static void add_columns(struct headlines *headlines, bool shared)
{
    for (size_t i = shared ? 0 : FIRST_COLLECTIVE;
         i < LENGTH(plans) && headlines->column_count < MAX_COLUMNS; i++) {
        struct search search = {headlines, &plans[i]};
        find_candidates(&search);
        size_t systems = 0;
        for (size_t c = 0; c < search.count; c++)
            systems += !c || search.candidates[c].row != search.candidates[c - 1].row;
        const size_t index = headlines->column_count;
        if (i < FIRST_COLLECTIVE || (systems && (2 * systems > headlines->count) == shared)) {
            headlines->columns[headlines->column_count++] = (struct column){
                plans[i].name, plans[i].quantity, plans[i].least > 64, search.means};
            if (search.candidates)
                fill_column(headlines, index, &search);
        }
        free(search.candidates);
    }
}

bool column_counts(const struct headlines *headlines, const struct column *column)
{
    for (size_t i = 0; i < headlines->column_count && column->is_local; i++)
        if (!headlines->columns[i].is_local && headlines->columns[i].like_count > 1)
            return false;
    return column->like_count > 1;
}

double lead_of(const struct column *column, const struct cell *a, const struct cell *b)
{
    const double ratio = a->reading.value / b->reading.value;
    return column->quantity == QUANTITY_TIME ? 1 / ratio : ratio;
}

bool bands_part(const struct cell *a, const struct cell *b)
{
    const struct reading *x = &a->reading, *y = &b->reading;
    return fmax(x->high, x->value) < fmin(y->low, y->value) ||
           fmax(y->high, y->value) < fmin(x->low, x->value);
}

/* By more than the threshold, and in some figure by more than their repeats vary. */
static bool is_behind(const struct headlines *headlines, const struct headline_row *row,
                      const struct headline_row *leader)
{
    bool apart = false;
    for (size_t i = 0; i < headlines->column_count; i++)
        apart = apart || (headlines->columns[i].ranks &&
                          lead_of(&headlines->columns[i], &leader->cells[i], &row->cells[i]) >
                              1 + headlines->threshold &&
                          bands_part(&leader->cells[i], &row->cells[i]));
    return apart && row->score > leader->score * (1 + headlines->threshold);
}

static int by_score(const void *left, const void *right)
{
    const struct headline_row *a = left, *b = right;
    const int order = !a->place != !b->place ? ORDER_OF(b->place, a->place)
                      : a->place             ? ORDER_OF(a->score, b->score)
                                             : 0;
    return order ? order : ORDER_OF(a->system, b->system);
}

/* Adds a column to the ranking, unless a system that is being ranked lacks it. */
static size_t score_column(struct headlines *headlines, size_t index)
{
    struct column *column = &headlines->columns[index];
    struct headline_row *const end = headlines->rows + headlines->count;
    const struct cell *best = NULL;
    for (const struct headline_row *row = headlines->rows; row < end; row++) {
        if (row->place && !row->cells[index].is_like)
            return 0;
        if (row->place && (!best || lead_of(column, &row->cells[index], best) > 1))
            best = &row->cells[index];
    }
    for (struct headline_row *row = headlines->rows; row < end && best; row++)
        row->score += row->place ? log(lead_of(column, best, &row->cells[index])) : 0;
    column->ranks = best != NULL;
    return column->ranks;
}

/* The systems that share the most widely shared figure are ranked, on all that they share. */
static void rank_rows(struct headlines *headlines)
{
    struct headline_row *const rows = headlines->rows;
    size_t widest = 0, most = 0, used = 0;
    for (size_t i = 0; i < headlines->column_count; i++)
        if (column_counts(headlines, &headlines->columns[i]) &&
            headlines->columns[i].like_count > most) {
            widest = i;
            most = headlines->columns[i].like_count;
        }
    for (size_t r = 0; r < headlines->count; r++)
        rows[r].place = most && rows[r].cells[widest].is_like && !rows[r].failed;
    for (size_t i = 0; i < headlines->column_count; i++)
        used += column_counts(headlines, &headlines->columns[i]) ? score_column(headlines, i) : 0;
    qsort(rows, headlines->count, sizeof *rows, by_score);
    for (size_t r = 0, leader = 0; r < headlines->count && rows[r].place; r++) {
        rows[r].score = exp(rows[r].score / (double)used);
        leader = is_behind(headlines, &rows[r], &rows[leader]) ? r : leader;
        rows[r].place = leader + 1;
    }
}

struct headlines find_headlines(struct results *results, double threshold)
{
    struct headlines headlines = {results, threshold};
    headlines.rows = arena_array(&results->arena, results->system_count, sizeof *headlines.rows);
    for (const struct system *system = results->systems;
         system < results->systems + results->system_count; system++) {
        const struct run *run = next_run(results, system, &cases_kind, NULL);
        if (!run)
            continue;
        struct headline_row *row = &headlines.rows[headlines.count++];
        row->system = system;
        row->simulated = run->record.simulated;
        for (const struct series *series = system->series;
             series < system->series + system->series_count; series++)
            for (size_t i = 0; i < series->count; i++)
                row->failed += has_failed(&series->points[i]);
    }
    add_columns(&headlines, true);
    if (headlines.column_count < FIRST_COLLECTIVE + 2)
        add_columns(&headlines, false);
    rank_rows(&headlines);
    return headlines;
}
