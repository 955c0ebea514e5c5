#include "queue/compat/views/owner.h"

#include "base/items.h"
#include "linux/user.h"

#include <grp.h>
#include <inttypes.h>

static struct owner_group look_up(int64_t uid, int64_t gid)
{
    AUTO_USER struct user user = {0};
    struct owner_group group = {gid};

    if (gid < 0)
        group.gid = user_of_uid(uid, &user) == 0 ? user.gid : uid;

    const struct group *entry = getgrgid((gid_t)group.gid);

    if (entry)
        snprintf(group.name, sizeof group.name, "%s", entry->gr_name);
    else
        snprintf(group.name, sizeof group.name, "%" PRId64, group.gid);
    return group;
}

/* A look-up may ask a directory server, and most jobs have the owner of the one before. */
const struct owner_group *owner_group(const struct strings *job)
{
    static struct {
        int64_t uid;
        int64_t gid;
        struct owner_group group;
    } last = {.uid = -1};
    int64_t uid = items_number(job, "uid", 0);
    int64_t gid = items_number(job, "gid", -1);

    if (last.uid != uid || last.gid != gid) {
        last.group = look_up(uid, gid);
        last.uid = uid;
        last.gid = gid;
    }
    return &last.group;
}
