#include "linux/user.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <grp.h>
#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    NO_GROUP = 65534
};

static struct user user_of_account(const struct passwd *account)
{
    return (struct user){text_copy(account->pw_name), account->pw_uid, account->pw_gid};
}

int user_of_uid(int64_t uid, struct user *user)
{
    /* To the kernel, a uid of -1 means "leave it as it is". */
    if (uid < 0 || uid >= UINT32_MAX)
        return fail("there is no user '%" PRId64 "'", uid);

    const struct passwd *account = getpwuid((uid_t)uid);

    if (account)
        *user = user_of_account(account);
    else
        *user = (struct user){text_format("%" PRId64, uid), uid, NO_GROUP};
    return 0;
}

int user_parse(const char *name_or_uid, struct user *user)
{
    const struct passwd *account = getpwnam(name_or_uid);
    int64_t uid = 0;

    if (account) {
        *user = user_of_account(account);
        return 0;
    }
    if (count_parse(name_or_uid, &uid) < 0)
        return fail("there is no user '%s'", name_or_uid);
    return user_of_uid(uid, user);
}

void user_free(struct user *user)
{
    free_pointer(&user->name);
}

struct user user_self(void)
{
    return (struct user){.uid = geteuid(), .gid = getegid()};
}

char *user_name(const struct user *user)
{
    if (user->name)
        return text_copy(user->name);

    const struct passwd *account = getpwuid((uid_t)user->uid);

    return account ? text_copy(account->pw_name) : text_format("%" PRId64, user->uid);
}

/* Groups list their members by name. But the name of a uid with no account is only its number,
 * and that may be what somebody else is called. */
static bool owns_its_name(const struct user *user)
{
    int64_t number = 0;

    if (!user->name || count_parse(user->name, &number) < 0)
        return user->name;

    const struct passwd *account = getpwnam(user->name);

    return account && account->pw_uid == user->uid;
}

/* A user who works under another group, as after `sg`, still has this one. */
static gid_t group_of_account(const struct user *user)
{
    const struct passwd *account = getpwuid((uid_t)user->uid);

    return account ? account->pw_gid : (gid_t)user->gid;
}

int user_join_groups(const struct user *user)
{
    gid_t gid = group_of_account(user);

    if ((owns_its_name(user) ? initgroups(user->name, gid) : setgroups(1, &gid)) < 0)
        return fail_errno("cannot take the groups of user %" PRId64, user->uid);
    return 0;
}

int user_become(const struct user *user)
{
    gid_t gid = (gid_t)user->gid;
    uid_t uid = (uid_t)user->uid;

    if (setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0)
        return fail_errno("cannot become %s", user->name);
    return 0;
}

int user_act_as(const struct user *user, int (*action)(const void *context), const void *context)
{
    if (user->uid == geteuid())
        return action(context);

    AUTO_FREE gid_t *groups = memory_zeroed(NGROUPS_MAX * sizeof *groups);
    int count = getgroups(NGROUPS_MAX, groups);
    gid_t gid = getegid();
    int result = -1;

    if (count < 0 || user_join_groups(user) < 0 || setegid((gid_t)user->gid) < 0 ||
        seteuid((uid_t)user->uid) < 0)
        error_set_errno("cannot act as %s", user->name);
    else
        result = action(context);
    if (seteuid(0) < 0 || setegid(gid) < 0 || (count >= 0 && setgroups((size_t)count, groups) < 0))
        abort(); /* half way between two users, nothing is safe */
    return result;
}
