/* Usage as text, the file of samples, and the bound on what waits for InfluxDB. */
#include "metrics/outbox.h"
#include "metrics/samples.h"

#include "support.h"

static struct usage random_usage(void)
{
    struct usage usage = usage_unknown();

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (random_one_in(2))
            usage.of[figure] = (int64_t)(random_bits() >> (12 + random_below(52)));
    return usage;
}

TEST(samples_cut_anywhere_give_the_whole_lines_before_the_cut)
{
    for (int round = 0; round < 500; round++) {
        const struct usage usages[] = {random_usage(), random_usage()};
        AUTO_FREE char *first = usage_format(&usages[0]);
        AUTO_FREE char *second = usage_format(&usages[1]);
        AUTO_FREE char *text =
            text_format("jobcell-samples 1\n5 %s\n7 later=1,%s\n", first, second);
        size_t lines = 0;

        text[random_one_in(3) ? strlen(text) : random_below(strlen(text))] = '\0';
        for (const char *at = text; (at = strchr(at, '\n')); at++)
            lines++;

        AUTO_SAMPLES struct samples samples = samples_parse(text);

        assert_int_equal(samples.count, lines ? lines - 1 : 0);
        for (size_t i = 0; i < samples.count && i < LENGTH(usages); i++)
            assert_memory_equal(&samples.items[i].usage, &usages[i], sizeof usages[i]);
    }
}

TEST(the_outbox_keeps_the_newest_8_mib)
{
    struct outbox outbox = {0};

    for (int line = 0; line < 200; line++)
        outbox_add(&outbox, text_format("%099999d\n", line));
    assert_in_range(outbox.bytes, 7 << 20, 8 << 20);
    assert_int_equal(outbox.bytes + outbox.dropped, 200 * 100000);
    assert_non_null(strstr(outbox.batches.items[outbox.batches.count - 1], "199\n"));
    strings_free(&outbox.batches);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(samples_cut_anywhere_give_the_whole_lines_before_the_cut),
        CASE(the_outbox_keeps_the_newest_8_mib),
    };

    return RUN(tests);
}
