#include "resource/cgroup/mirror.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "resource/cgroup/tree.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "caller-"

static const char *const limit_files[] = {"memory.max",  "memory.high", "memory.swap.max",
                                          "pids.max",    "cpu.max",     "cpuset.cpus",
                                          "cpuset.mems", "io.max"};

/* No limit reads as "max", or as nothing. */
static char *read_limit(const char *cgroup, const char *file)
{
    AUTO_FREE char *text = file_read_in(cgroup, file);

    return text && isdigit((unsigned char)*text) ? TAKE(text) : NULL;
}

bool mirror_has_limits(const char *cgroup)
{
    for (size_t i = 0; i < LENGTH(limit_files); i++) {
        AUTO_FREE char *limit = read_limit(cgroup, limit_files[i]);

        if (limit)
            return true;
    }
    return false;
}

/* Another launch may be half way through the same, so each does it all. */
static int step_into_mirror(const char *original, char **parent)
{
    struct stat status;

    if (stat(original, &status) < 0)
        return fail_errno("cannot look at %s", original);
    if (cgroup_pass_controllers_on(*parent) < 0)
        return -1;
    text_replace(parent, text_format("%s/" PREFIX "%ju", *parent, (uintmax_t)status.st_ino));
    return folder_make(*parent, 0755);
}

/* The mirror may be older than a change to the original. */
static void lift_what_is_lifted(const char *original, const char *mirror)
{
    for (size_t i = 0; i < LENGTH(limit_files); i++) {
        AUTO_FREE char *text = file_read_in(original, limit_files[i]);

        if (text && text_after(text, "max"))
            file_write_in(mirror, limit_files[i], text);
    }
}

static int mirror_one(const char *original, char **parent)
{
    bool has_mirror = false;

    for (size_t i = 0; i < LENGTH(limit_files); i++) {
        AUTO_FREE char *limit = read_limit(original, limit_files[i]);

        if (!limit)
            continue;
        if (!has_mirror && step_into_mirror(original, parent) < 0)
            return -1;
        has_mirror = true;

        /* io.max takes one disk at a time. */
        AUTO_STRINGS struct strings lines = strings_split(limit, "\n");

        STRINGS_EACH (line, &lines)
            if (file_write_in(*parent, limit_files[i], line) < 0)
                return fail_in("cannot keep it under the %s of %s", limit_files[i], original);
    }
    if (has_mirror)
        lift_what_is_lifted(original, *parent);
    return 0;
}

int mirror_limits(const char *caller, char **parent)
{
    AUTO_FREE char *top = text_copy(*parent);
    AUTO_FREE char *original = text_copy("/");
    AUTO_STRINGS struct strings parts = strings_split(caller, "/");

    STRINGS_EACH (part, &parts) {
        text_replace(&original, path_join(original, part));
        if (!path_within(top, original) && mirror_one(original, parent) < 0)
            return -1;
    }
    return text_equal(top, *parent) ? 0 : cgroup_pass_controllers_on(*parent);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the caller's cgroup is */
void mirror_prune(const char *top)
{
    AUTO_STRINGS struct strings names = {0};

    folder_list(top, true, &names);
    STRINGS_EACH (name, &names) {
        AUTO_FREE char *path = path_join(top, name);

        if (text_after(name, PREFIX)) {
            mirror_prune(path);
            rmdir(path);
        }
    }
}
