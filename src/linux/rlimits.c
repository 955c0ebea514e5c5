#include "linux/rlimits.h"

#include "base/items.h"
#include "base/memory.h"

#include <strings.h>
#include <sys/param.h>
#include <sys/resource.h>

static const struct resource_name {
    const char *name;
    unsigned resource;
} resources[] = {
    {"CPU", RLIMIT_CPU},       {"FSIZE", RLIMIT_FSIZE},     {"STACK", RLIMIT_STACK},
    {"CORE", RLIMIT_CORE},     {"RSS", RLIMIT_RSS},         {"NPROC", RLIMIT_NPROC},
    {"NOFILE", RLIMIT_NOFILE}, {"MEMLOCK", RLIMIT_MEMLOCK}, {"DATA", RLIMIT_DATA},
    {"AS", RLIMIT_AS},
};

/* Returns how many limits go by that name. */
static int capture(const char *name, struct strings *limits)
{
    int count = 0;

    for (const struct resource_name *row = resources; row < resources + LENGTH(resources); row++) {
        struct rlimit ours;

        if ((strcasecmp(name, "ALL") != 0 && strcasecmp(name, row->name) != 0) ||
            getrlimit(row->resource, &ours) < 0)
            continue;
        items_add_number(limits, row->name,
                         ours.rlim_cur > INT64_MAX ? -1 : (int64_t)ours.rlim_cur);
        count++;
    }
    return count;
}

int rlimits_capture(const char *names, struct strings *limits)
{
    AUTO_STRINGS struct strings list = strings_split(names, ", ");

    STRINGS_EACH (name, &list) {
        const char *bare = text_after(name, "RLIMIT_");

        if (strcasecmp(name, "NONE") != 0 && !capture(bare ? bare : name, limits))
            return fail("there is no resource limit '%.40s'", name);
    }
    return 0;
}

int rlimits_adopt(const struct strings *limits)
{
    int result = 0;

    for (const struct resource_name *row = resources; row < resources + LENGTH(resources); row++) {
        int64_t number = items_number(limits, row->name, -1);
        rlim_t wanted = number < 0 ? RLIM_INFINITY : (rlim_t)number;
        struct rlimit ours;

        if (!items_text(limits, row->name, NULL) || getrlimit(row->resource, &ours) < 0)
            continue;
        ours.rlim_cur = MIN(wanted, ours.rlim_max);
        if (setrlimit(row->resource, &ours) < 0)
            result = fail_errno("cannot set RLIMIT_%s", row->name);
        else if (ours.rlim_cur != wanted)
            result = fail("RLIMIT_%s stops at the hard limit of %llu", row->name,
                          (unsigned long long)ours.rlim_max);
    }
    return result;
}
