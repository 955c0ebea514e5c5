/* ScratchGres, and the lists of resources that squeue prints. */
#include "config/gres.h"

#include "base/units.h"
#include "support.h"

#include <inttypes.h>

static int64_t bytes_in(const char *setting, const char *list)
{
    struct gres gres;

    check(gres_parse(setting, &gres) == 0, "%s", error_text());
    return gres_bytes_in(&gres, list);
}

TEST(each_releases_spelling_is_read)
{
    assert_int_equal(bytes_in("scratch", "gres:scratch:100G"), 100 * GIB);
    assert_int_equal(bytes_in("scratch", "gres/gpu:2,gres/scratch:nvme:1t"), 1024 * GIB);
    assert_int_equal(bytes_in("tmp:G", "gres/tmp=5"), 5 * GIB);
    assert_int_equal(bytes_in("tmp:10M", "gres/tmp:fast"), 10 * MIB);
    assert_int_equal(bytes_in("tmp", "gres/tmpfs:5,gres/gpu:tmp:1"), 0);
    assert_int_equal(bytes_in("tmp", "N/A"), 0);
}

TEST(a_bad_setting_is_refused)
{
    static const char *const settings[] = {":G", "a:", "a:0", "a:5", "a b", "a:lot"};

    for (size_t i = 0; i < LENGTH(settings); i++)
        check(gres_parse(settings[i], &(struct gres){0}) < 0, "%s", settings[i]);
}

TEST(other_resources_change_nothing_and_no_count_overflows)
{
    static const char *const others[] = {"gres/gpu:2,", "gres:disks:9P,", "gres/x:disk:1,", ","};

    for (int round = 0; round < 2000; round++) {
        int64_t count = (int64_t)random_below(1 << 20);
        AUTO_FREE char *before = random_joined(others, LENGTH(others), 4);
        AUTO_FREE char *list = text_format("%sgres/disk:%" PRId64 "K", before, count);

        check(bytes_in("disk:M", list) == count * GIB, "%s", list);
        check(bytes_in("disk:1P", list) >= 0, "%s", list);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_releases_spelling_is_read),
        CASE(a_bad_setting_is_refused),
        CASE(other_resources_change_nothing_and_no_count_overflows),
    };

    return RUN(tests);
}
