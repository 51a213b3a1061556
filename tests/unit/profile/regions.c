#include "profile/state/region_table.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct region_table table;
static struct rows rows;

static void clean_up(void)
{
    region_table_free(&table);
    rows_free(&rows);
}

TestSuite(regions, .fini = clean_up);

static void expect_region(uint64_t now, const char *name, uint64_t calls, uint64_t inclusive,
                          uint64_t exclusive)
{
    rows_free(&rows);
    region_table_rows(&table, now, 1, &rows);
    size_t i = 0;
    while (i < rows.count && strcmp(rows.items[i].name, name) != 0)
        i++;
    cr_assert_lt(i, rows.count, "no region %s", name);
    cr_expect_eq(rows.items[i].count, calls, "calls of %s", name);
    cr_expect_eq((uint64_t)rows.items[i].costs[0].sum, inclusive, "inclusive cost of %s", name);
    cr_expect_eq((uint64_t)rows.items[i].costs[1].sum, exclusive, "exclusive cost of %s", name);
}

Test(regions, recursion_through_another_region_counts_once)
{
    region_begin(&table, "a", 100, true);
    region_begin(&table, "b", 101, true);
    region_begin(&table, "a", 103, true);
    cr_assert_eq(region_end(&table, "a", 107), REGION_ENDED);
    cr_assert_eq(region_end(&table, "b", 115), REGION_ENDED);
    cr_assert_eq(region_end(&table, "a", 131), REGION_ENDED);
    expect_region(999, "a", 2, 31, 1 + 4 + 16);
    expect_region(999, "b", 1, 14, 2 + 8);
}

Test(regions, an_open_region_counts_so_far_and_survives_a_discard)
{
    region_begin(&table, "a", 10, true);
    expect_region(15, "a", 1, 5, 5);
    expect_region(17, "a", 1, 7, 7);
    region_table_discard(&table, 20);
    cr_assert_eq(region_end(&table, "a", 23), REGION_ENDED);
    expect_region(99, "a", 0, 3, 3);
}

Test(regions, a_wrong_end_closes_what_is_inside_or_nothing)
{
    region_begin(&table, "a", 0, true);
    region_begin(&table, "b", 1, true);
    cr_assert_eq(region_end(&table, "c", 2), REGION_NOT_OPEN);
    cr_assert_eq(region_end(&table, "a", 5), REGION_ENDED_OTHERS);
    cr_assert_eq(region_end(&table, "b", 9), REGION_NOT_OPEN);
    expect_region(99, "b", 1, 4, 4);
}

Test(regions, past_the_limits_ends_still_match)
{
    const uint64_t depth = REGION_DEPTH_LIMIT + 10;
    for (uint64_t i = 0; i < depth; i++)
        if (region_begin(&table, "deep", i, true) != (i < REGION_DEPTH_LIMIT))
            cr_assert_fail("at depth %d", (int)i);
    for (uint64_t i = 0; i < depth; i++)
        if (region_end(&table, "deep", depth + i) != REGION_ENDED)
            cr_assert_fail("end %d", (int)i);
    expect_region(9 * depth, "deep", depth, 2 * depth - 1, 2 * depth - 1);
    for (int i = 1; i <= REGION_LIMIT; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        if (region_begin(&table, name, 0, true) != (i < REGION_LIMIT) ||
            region_end(&table, name, 0) != REGION_ENDED)
            cr_assert_fail("region %d", i);
    }
}

static struct row row_of(const char *name, uint64_t count, double cost)
{
    return (struct row){.kind = ROW_REGION, .name = name, .count = count, .costs = {{.sum = cost}}};
}

Test(regions, threads_add_up_and_then_ranks_compete)
{
    for (int rank = 1000; rank-- > 0;) {
        struct rows own = {0};
        rows_add(&own, row_of("all", 1, 1));
        if (rank % 400 == 7) {
            rows_add(&own, row_of("some", 2, 3));
            rows_add(&own, row_of("all", 4, 2));
        }
        rows_settle(&own, rank);
        size_t size = 0;
        char *packed = rows_pack(&own, &size);
        rows_merge(&rows, packed, size);
        free(packed);
        rows_free(&own);
    }
    cr_assert_eq(rows.count, 2);
    const struct row *all = &rows.items[0], *some = &rows.items[1];
    cr_expect(all->ranks == 1000 && all->count == 1012 && all->max_count == 5);
    cr_expect(all->costs[0].sum == 1006 && all->costs[0].max == 3 && all->costs[0].max_rank == 7);
    cr_expect(some->ranks == 3 && some->count == 6 && !strcmp(some->name, "some"));
}
