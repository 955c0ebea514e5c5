#include "queue/daemon/job_group.h"

#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"

#include <grp.h>
#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <unistd.h>

static int parse_group(const char *name_or_gid, int64_t *gid)
{
    const struct group *group = getgrnam(name_or_gid);

    /* To the kernel, a gid of -1 means "leave it as it is". */
    if (group)
        *gid = group->gr_gid;
    else if (count_parse(name_or_gid, gid) < 0 || *gid >= UINT32_MAX)
        return fail("there is no group '%.40s'", name_or_gid);
    return 0;
}

/* Whether a login would give the user that group. */
static bool is_member(int64_t uid, int64_t gid)
{
    const struct passwd *account = getpwuid((uid_t)uid);
    AUTO_FREE char *name = account ? text_copy(account->pw_name) : NULL;
    AUTO_FREE gid_t *groups = memory_zeroed(NGROUPS_MAX * sizeof *groups);
    int count = NGROUPS_MAX;

    if (!account || getgrouplist(name, account->pw_gid, groups, &count) < 0)
        return false;
    for (int i = 0; i < count; i++)
        if (groups[i] == gid)
            return true;
    return false;
}

/* Root's supervisor takes on whatever group is stored, so the client's word is only a wish. It is
 * granted if the kernel says that the client has that group, or the group database that its user
 * does. */
static int check_wish(int64_t uid, int64_t gid, int64_t wish)
{
    if (geteuid() != 0 && wish != getegid())
        return fail("a personal daemon can give jobs only its own group");
    if (uid != 0 && wish != gid && !is_member(uid, wish))
        return fail("you are not in group %" PRId64, wish);
    return 0;
}

int job_group_settle(int64_t uid, int64_t gid, const struct user *user, struct spec *spec)
{
    AUTO_FREE char *wish = TAKE(spec->group);
    int64_t chosen = user->uid == uid ? gid : -1;

    if (wish && (parse_group(wish, &chosen) < 0 || check_wish(uid, gid, chosen) < 0))
        return fail_in("--gid");
    if (chosen >= 0)
        spec->group = text_format("%" PRId64, chosen);
    /* For listings. It comes last, and so overrides one that the client has made up. */
    items_add(&spec->labels, "gid", spec->group);
    return 0;
}
