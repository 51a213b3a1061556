#include "records/backends.h"

#include <criterion/criterion.h>

/* NCCL's times, within 1%, against MPI's 10 at 1, 2, 4 and 8 KiB. */
static struct long_text crossing(double a, double b, double c, double d)
{
    const double times[] = {a, b, c, d};
    struct both_timings sizes[LENGTH(times)];
    for (size_t i = 0; i < LENGTH(times); i++)
        sizes[i] = (struct both_timings){
            KIB << i, {10, 9.9, 10.1}, {times[i], 0.99 * times[i], 1.01 * times[i]}};
    return describe_crossing(sizes, LENGTH(sizes), "NCCL", true);
}

Test(backends, the_crossing_names_each_lead_and_takes_no_noise_for_one)
{
    cr_expect_str_eq(crossing(30, 20, 5, 2).text,
                     "MPI leads up to 2 KiB (up to 3x), NCCL from 4 KiB (up to 5x).");
    cr_expect_str_eq(crossing(5, 5, 5, 2).text,
                     "NCCL leads from 1 KiB to 8 KiB (up to 5x); they do not cross.");
    cr_expect_str_eq(crossing(10.1, 9.9, 10, 10.1).text, "Neither MPI nor NCCL is clearly faster.");
    cr_expect_str_eq(
        crossing(5, 20, 20, 5).text,
        "NCCL leads at 1 KiB (2x), MPI from 2 KiB to 4 KiB (up to 2x), NCCL at 8 KiB (2x).");
}
