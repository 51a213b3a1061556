/* What to draw: cases turned into panels of named curves. */
#include "analyze/cases/cases.h"
#include "base/units.h"
#include "plan/kernel_facts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A series of the kernel in hand. */
struct member {
    size_t system;
    const struct series *series;
};

struct builder {
    struct results *results;
    size_t system_count; /* of those with cases */
    const struct comparison *comparisons;
    size_t comparison_count;
    const struct member *members;
    size_t member_count;
    struct panel *panel;
    struct mark marks[MARK_LIMIT]; /* of the curve being built */
    size_t mark_count, curves_left_out;
    size_t systems[CURVE_LIMIT];
    struct long_text details[CURVE_LIMIT];
};

static void add_mark(struct builder *builder, struct mark mark)
{
    const bool drawable =
        mark.y > 0 && (builder->panel->kind != PANEL_RATE || mark.moved_bytes > 0);
    if (drawable && builder->mark_count < MARK_LIMIT)
        builder->marks[builder->mark_count++] = mark;
}

static void add_point(struct builder *builder, const struct point *point, double x)
{
    /* Beside another tool's means, ours are means too. */
    bool means = false;
    for (size_t i = 0; i < builder->member_count && !means; i++)
        means = point_has_means_only(builder->members[i].series->points);
    const struct estimate time = point_estimate(point, means, NULL);
    add_mark(builder, (struct mark){x, time.time, time.low, time.high, time.moved_bytes});
}

static void end_curve(struct builder *builder, size_t system, struct long_text detail)
{
    struct panel *panel = builder->panel;
    const size_t count = builder->mark_count;
    builder->mark_count = 0;
    builder->curves_left_out += count && panel->curve_count == CURVE_LIMIT;
    if (!count || panel->curve_count == CURVE_LIMIT)
        return;
    builder->systems[panel->curve_count] = system;
    builder->details[panel->curve_count] = detail;
    panel->curves[panel->curve_count++] = (struct curve){
        NULL, system,
        arena_copy(&builder->results->arena, builder->marks, count * sizeof *builder->marks),
        count};
}

/* Whether another series of the system differs from this one only by its `more` or fewer ranks. */
static bool has_sibling(const struct builder *builder, const struct member *member, bool more)
{
    const struct case_record *own = member->series->first;
    for (size_t i = 0; i < builder->member_count; i++) {
        const struct case_record *other = builder->members[i].series->first;
        if (builder->members[i].system == member->system && !parameters_order(own, other) &&
            own->ranks && other->ranks &&
            (more ? other->ranks > own->ranks : other->ranks < own->ranks))
            return true;
    }
    return false;
}

static void draw_sizes(struct builder *builder)
{
    for (size_t m = 0; m < builder->member_count; m++) {
        const struct member *member = &builder->members[m];
        const struct series *series = member->series;
        /* The scaling panel shows the rank counts in between. */
        if (builder->member_count > 6 && has_sibling(builder, member, true) &&
            has_sibling(builder, member, false))
            continue;
        for (size_t i = 0; i < series->count; i += 1 + (series->count - 1) / MARK_LIMIT)
            add_point(builder, &series->points[i], (double)series->points[i].bytes);
        struct long_text detail = describe_series(series->first);
        if (series->points->partial)
            long_text_add(&detail, ", ", "partial");
        end_curve(builder, member->system, detail);
    }
}

static int by_x(const void *a, const void *b)
{
    return ORDER_OF(((const struct mark *)a)->x, ((const struct mark *)b)->x);
}

/* The smallest, middle and largest size stand for a series. */
static bool is_typical(const struct series *series, size_t i)
{
    const size_t first = series->count > 1 && series->points->bytes == 0;
    return i == first || i == series->count / 2 || i + 1 == series->count;
}

static void draw_scaling_curve(struct builder *builder, const struct member *first, uint64_t bytes)
{
    for (size_t m = 0; m < builder->member_count; m++) {
        const struct series *series = builder->members[m].series;
        const struct point *point = point_at(series, bytes);
        if (point && builder->members[m].system == first->system && series->first->ranks &&
            !parameters_order(series->first, first->series->first))
            add_point(builder, point, (double)series->first->ranks);
    }
    qsort(builder->marks, builder->mark_count, sizeof *builder->marks, by_x);
    struct long_text detail = {""};
    if (bytes)
        long_text_add(&detail, "", "%s", format_size(bytes).text);
    if (first->series->first->parameter_count)
        long_text_add(&detail, ", ", "%s", describe_parameters(first->series->first).text);
    end_curve(builder, first->system, detail);
}

static void draw_scaling(struct builder *builder)
{
    for (size_t m = 0; m < builder->member_count; m++) {
        const struct member *member = &builder->members[m];
        if (has_sibling(builder, member, false) || !has_sibling(builder, member, true))
            continue;
        for (size_t i = 0; i < member->series->count; i++)
            if (is_typical(member->series, i))
                draw_scaling_curve(builder, member, member->series->points[i].bytes);
    }
}

static void add_tail(struct builder *builder, const struct tail_record *tail)
{
    const struct tail_point named[] = {
        {0.5, tail->p50}, {0.9, tail->p90}, {0.99, tail->p99}, {0.999, tail->p999}};
    const struct tail_point *points = tail->point_count ? tail->curve : named;
    for (size_t i = 0; i < (tail->point_count ? tail->point_count : LENGTH(named)); i++)
        if (points[i].fraction >= 0 && points[i].fraction < 1 - 1e-10)
            add_mark(builder, (struct mark){points[i].fraction, points[i].seconds, NAN, NAN, NAN});
}

static void draw_tails(struct builder *builder)
{
    for (size_t m = 0; m < builder->member_count; m++) {
        const struct series *series = builder->members[m].series;
        for (size_t i = 0; i < series->count; i++) {
            const struct tail_record *tail = series->points[i].repeats[0]->record.tail;
            if (!tail || !is_typical(series, i))
                continue;
            struct long_text detail = text_of("%s", format_size(series->points[i].bytes).text);
            if (builder->member_count > builder->system_count)
                long_text_add(&detail, ", ", "%s", describe_series(series->first).text);
            add_tail(builder, tail);
            end_curve(builder, builder->members[m].system, detail);
        }
    }
}

static void draw_ratios(struct builder *builder)
{
    for (size_t c = 0; c < builder->comparison_count; c++)
        for (struct series_pair pair = {0}; next_pair(&builder->comparisons[c], &pair);) {
            if (strcmp(pair.other->kernel, builder->members->series->first->kernel) != 0)
                continue;
            for (size_t i = 0; i < pair.count; i += 1 + (pair.count - 1) / MARK_LIMIT) {
                const struct compared *one = &pair.cases[i];
                add_mark(builder,
                         (struct mark){(double)one->bytes, one->ratio, one->low, one->high, NAN});
            }
            end_curve(builder, (size_t)(builder->comparisons[c].other - builder->results->systems),
                      describe_series(pair.other));
        }
}

/* The items of a curve's detail that all the panel's curves have, or else the rest of them. */
static struct long_text part_of_detail(const struct builder *builder, size_t curve, bool shared)
{
    struct long_text items = builder->details[curve], part = {""};
    for (char *item = items.text, *end = NULL; item && *item;
         item = end ? end + strlen(", ") : NULL) {
        end = strstr(item, ", ");
        if (end)
            *end = 0;
        bool everywhere = true;
        for (size_t i = 0; i < builder->panel->curve_count; i++)
            everywhere = everywhere && list_has(builder->details[i].text, item);
        if (everywhere == shared)
            long_text_add(&part, ", ", "%s", item);
    }
    return part;
}

/* What all the curves share goes in the heading, and the rest in the key. */
static void name_curves(struct builder *builder)
{
    struct results *results = builder->results;
    struct panel *panel = builder->panel;
    for (size_t i = 0; i < panel->curve_count; i++) {
        enum { NAME_LIMIT = 44 };
        const char *name = results->systems[builder->systems[i]].name;
        /* The end of a long path tells more than its start. */
        const char *end = name + strlen(name) - min_u64(strlen(name), NAME_LIMIT);
        while ((*end & 0xc0) == 0x80)
            end++;
        const struct long_text own = part_of_detail(builder, i, false);
        struct long_text text = {""};
        if (builder->system_count > 1 || panel->curve_count == 1)
            long_text_add(&text, "", "%s%s", end > name ? "..." : "", end);
        if (*own.text)
            long_text_add(&text, ", ", "%s", own.text);
        panel->curves[i].name = arena_text(&results->arena, *text.text ? text.text : "default");
    }
    const struct long_text shared = part_of_detail(builder, 0, true);
    struct long_text heading = text_of("%s", builder->members->series->first->kernel);
    if (panel->kind == PANEL_RATIO && builder->comparison_count)
        long_text_add(&heading, " ", "against %.40s", builder->comparisons->base->name);
    else if (*shared.text)
        long_text_add(&heading, ", ", "%s", shared.text);
    panel->heading = arena_text(&results->arena, heading.text);
}

/* Systems that are only a scan use up no colour. */
static size_t style_of(const struct results *results, size_t system)
{
    size_t style = 0;
    for (size_t i = 0; i < system; i++)
        style += results->systems[i].series_count > 0;
    return style;
}

/* A system keeps its style from panel to panel, unless an earlier curve has that colour. */
static void style_curves(const struct builder *builder)
{
    enum { COLOURS = 7 }; /* of setup.gp */
    struct panel *panel = builder->panel;
    bool shares_system = false, taken[COLOURS] = {false};
    for (size_t i = 1; i < panel->curve_count; i++)
        shares_system = shares_system || builder->systems[i] == builder->systems[i - 1];
    for (size_t i = 0; i < panel->curve_count; i++) {
        size_t style = shares_system ? i : style_of(builder->results, builder->systems[i]);
        while (i < COLOURS && taken[style % COLOURS])
            style++;
        taken[style % COLOURS] = true;
        panel->curves[i].style = style;
    }
}

/* Plain Ethernet is left out: it may be a management port, or virtual, with a made-up speed. */
static bool is_live_fabric_port(const struct port_record *port)
{
    return port->kind && strcasecmp(port->kind, "ethernet") != 0 && port->state &&
           (!strcasecmp(port->state, "up") || !strcasecmp(port->state, "active"));
}

/* The fastest such port, if every curve crosses the network and the runs agree on it. */
static double nominal_rate(const struct builder *builder)
{
    double agreed = 0;
    for (size_t m = 0; m < builder->member_count; m++) {
        const struct result *result = builder->members[m].series->points->repeats[0];
        const struct run_record *run = &builder->results->runs[result->run].record;
        double fastest = 0;
        for (size_t i = 0; i < run->port_count; i++)
            if (is_live_fabric_port(&run->ports[i]))
                fastest = fmax(fastest, run->ports[i].rate);
        if (result->record.placement != PLACEMENT_INTER_NODE || run->simulated ||
            !kernel_has(result->record.kernel, SHOWS_PEAK_RATE) ||
            (m && fabs(fastest - agreed) > 0))
            return 0;
        agreed = fastest;
    }
    return agreed;
}

static size_t find_members(const struct results *results, const char *kernel,
                           struct member *members, size_t limit)
{
    size_t count = 0;
    for (size_t s = 0; s < results->system_count; s++)
        for (size_t i = 0; i < results->systems[s].series_count && count < limit; i++)
            if (!strcmp(results->systems[s].series[i].first->kernel, kernel))
                members[count++] = (struct member){s, &results->systems[s].series[i]};
    return count;
}

static size_t list_kernels(const struct results *results, const char **kernels)
{
    size_t count = 0;
    for (size_t s = 0; s < results->system_count; s++)
        for (size_t i = 0; i < results->systems[s].series_count && count <= PANEL_LIMIT; i++) {
            kernels[count] = results->systems[s].series[i].first->kernel;
            size_t seen = 0;
            while (strcmp(kernels[seen], kernels[count]) != 0)
                seen++;
            count += seen == count;
        }
    return count;
}

static bool is_wanted(const struct results *results, const struct chart_list *request,
                      const struct case_record *series, enum chart_kind kind)
{
    struct member bandwidth;
    if (!request->natural || kind > PANEL_RATE || !request->wanted[kind])
        return request->wanted[kind];
    /* NetPIPE and IMB users know a link's bandwidth by its ping-pong. */
    if (kind == PANEL_RATE && kernel_has(series->kernel, SHOWS_LATENCY) && !request->kernel_count)
        return !find_members(results, "bandwidth", &bandwidth, 1);
    return figure_is_rate(series) == (kind == PANEL_RATE);
}

static void build_panel(struct builder *builder, const struct chart_list *request)
{
    struct panel *panel = builder->panel;
    builder->curves_left_out = 0;
    if (panel->kind == PANEL_RATIO)
        draw_ratios(builder);
    else if (panel->kind == PANEL_SCALING)
        draw_scaling(builder);
    else if (panel->kind == PANEL_TAIL)
        draw_tails(builder);
    else
        draw_sizes(builder);
    name_curves(builder);
    style_curves(builder);
    panel->nominal = request->nominal > 0 ? request->nominal : nominal_rate(builder);
    if (builder->curves_left_out)
        results_warn(builder->results, "the panel of %s shows only its first %d curves",
                     panel->heading, CURVE_LIMIT);
}

void add_panels(struct results *results, struct chart_list *request)
{
    enum { MEMBER_LIMIT = 512 };
    const char *found[PANEL_LIMIT + 1];
    const char *const *kernels = request->kernel_count ? request->kernels : found;
    const size_t kernel_count =
        request->kernel_count ? request->kernel_count : list_kernels(results, found);
    struct member members[MEMBER_LIMIT];
    struct panel panel;
    struct builder builder = {.results = results, .members = members, .panel = &panel};
    for (size_t i = 0; i < results->system_count; i++)
        builder.system_count += results->systems[i].series_count > 0;
    if (request->wanted[PANEL_RATIO])
        builder.comparison_count =
            compare_kind(results, &cases_kind, DEFAULT_THRESHOLD, &builder.comparisons);
    /* Times and rates go together, in the order of their kernels. */
    for (enum chart_kind group = PANEL_RATE; group <= PANEL_TAIL; group++)
        for (size_t k = 0; k < kernel_count; k++) {
            builder.member_count = find_members(results, kernels[k], members, MEMBER_LIMIT);
            for (enum chart_kind kind = group == PANEL_RATE ? PANEL_TIME : group; kind <= group;
                 kind++) {
                if (!builder.member_count ||
                    !is_wanted(results, request, members->series->first, kind))
                    continue;
                if (request->count == PANEL_LIMIT) {
                    results_warn(results, "only the first %d panels are drawn", PANEL_LIMIT);
                    return;
                }
                panel = (struct panel){.kind = kind};
                build_panel(&builder, request);
                if (panel.curve_count)
                    APPEND(request->charts, request->count,
                           panel_chart(arena_copy(&results->arena, &panel, sizeof panel)));
            }
        }
}
