#include "cell/results/pairs.h"

#include "base/memory.h"
#include "base/path.h"

#include <string.h>
#include <sys/stat.h>

int pairs_check_cell_path(const char *path)
{
    if (*path != '/')
        return fail("'%s' is in the cell, so it must be absolute, like /tmp/%s", path, path);
    return 0;
}

/* The host's path may have colons in it. */
static int split(const char *pair, bool inwards, struct strings *paths)
{
    const char *colon = inwards ? strrchr(pair, ':') : strchr(pair, ':');

    if (!colon || colon == pair || !colon[1])
        return fail("'%s' is not SOURCE:DEST", pair);
    strings_add(paths, text_copy_part(pair, (size_t)(colon - pair)));
    strings_add(paths, text_copy(colon + 1));
    return pairs_check_cell_path(paths->items[paths->count - (inwards ? 1 : 2)]);
}

int pairs_split(const struct strings *pairs, bool inwards, struct strings *paths)
{
    if (pairs->count > MOST_PAIRS)
        return fail("a job may have %d of %s; copy a folder instead", MOST_PAIRS,
                    inwards ? "--stage-in" : "--stage-out");
    STRINGS_EACH (pair, pairs)
        if (split(pair, inwards, paths) < 0)
            return fail_in(inwards ? "--stage-in" : "--stage-out");
    return 0;
}

int pairs_check(const struct strings *ins, const struct strings *outs)
{
    AUTO_STRINGS struct strings paths = {0};

    return pairs_split(ins, true, &paths) < 0 ? -1 : pairs_split(outs, false, &paths);
}

bool pair_ends_in_slash(const char *path)
{
    return *path && path[strlen(path) - 1] == '/';
}

char *pair_source_name(const char *source)
{
    AUTO_STRINGS struct strings parts = strings_split(source, "/");
    const char *last = parts.count ? parts.items[parts.count - 1] : ".";

    return text_copy(path_is_dot(last) ? "." : last);
}

char *pair_target(const char *source, const char *destination)
{
    AUTO_FREE char *name = pair_source_name(source);
    AUTO_FREE char *target =
        text_format("%s%s", destination, pair_ends_in_slash(destination) ? name : "");

    return path_tidy(target);
}

/* Whether the result itself gets the destination's name, and does not go into it. */
static bool takes_the_name(const char *source, const char *destination, const char *work_dir)
{
    AUTO_FREE char *name = pair_source_name(source);
    AUTO_FREE char *path =
        *destination == '/' ? text_copy(destination) : path_join(work_dir, destination);
    struct stat status;

    return !pair_ends_in_slash(destination) && !pair_ends_in_slash(source) &&
           !text_equal(name, ".") && (stat(path, &status) < 0 || !S_ISDIR(status.st_mode));
}

void pairs_settle(struct strings *outs)
{
    for (size_t i = 0; i < outs->count; i++) {
        const char *colon = strchr(outs->items[i], ':');
        struct stat status;

        if (colon && !pair_ends_in_slash(colon) && stat(colon + 1, &status) == 0 &&
            S_ISDIR(status.st_mode))
            text_replace(&outs->items[i], text_format("%s/", outs->items[i]));
    }
}

int pairs_check_names(const struct strings *outs, const char *work_dir, bool has_tasks)
{
    AUTO_STRINGS struct strings paths = {0};

    if (pairs_split(outs, false, &paths) < 0)
        return -1;
    for (size_t i = 0; i < paths.count; i += 2) {
        const char *source = paths.items[i];
        const char *name = paths.items[i + 1];
        /* A pattern that all tasks share may stand for a folder. */
        bool is_shared = has_tasks && !strchr(name, '%');

        if (!takes_the_name(source, name, work_dir))
            continue;
        if (is_shared)
            return fail("--stage-out: each task's %s would be called %s; put %%a in that name, or "
                        "end it in / for a folder",
                        source, name);
        for (size_t j = 0; j < i; j += 2)
            if (text_equal(paths.items[j + 1], name) && !text_equal(paths.items[j], source))
                return fail("--stage-out: both %s and %s would be called %s; name them apart, or "
                            "end it in / for a folder",
                            paths.items[j], source, name);
    }
    return 0;
}
