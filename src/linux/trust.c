#include "linux/trust.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/mount.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_LINKS = 16
};

static struct trusted like_root;

void trust_as_root(struct trusted more)
{
    like_root = more;
}

bool trust_is_ours(const char *path, const struct stat *status)
{
    /* What root makes on a server that squashes it belongs to nobody. */
    bool anonymous = status->st_uid == 65534 || status->st_uid == (uid_t)-2;

    return status->st_uid == geteuid() ||
           (anonymous && geteuid() == 0 && !S_ISLNK(status->st_mode) && mount_is_nfs(path));
}

static bool is_trusted_owner(uid_t uid)
{
    struct stat root;

    /* In a user namespace, root's files show the number of an unmapped user, as / does. */
    return uid == 0 || uid == like_root.users[0] || uid == like_root.users[1] || uid == geteuid() ||
           (stat("/", &root) == 0 && uid == root.st_uid);
}

static bool others_can_write(const struct stat *status)
{
    /* Root's group, and the group of a user's own name, hold nobody else. */
    bool own_group = status->st_gid == 0 || status->st_gid == like_root.groups[0] ||
                     status->st_gid == like_root.groups[1] ||
                     (status->st_gid == getegid() && getegid() == geteuid());

    return (status->st_mode & S_IWOTH) || ((status->st_mode & S_IWGRP) && !own_group);
}

static int refuse_owner(const char *path, const struct stat *status)
{
    return fail_with(EPERM, "%s is unsafe: it belongs to another user (uid %u)", path,
                     status->st_uid);
}

static int refuse_mode(const char *path, const struct stat *status)
{
    return fail_with(EPERM, "%s is unsafe: other users can write to it (mode %o); run chmod go-w",
                     path, status->st_mode & 07777);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_LINKS */
static int check_way(const char *path, int *links)
{
    AUTO_STRINGS struct strings parts = strings_split(path, "/");
    AUTO_FREE char *here = text_copy("/");

    STRINGS_EACH (part, &parts) {
        AUTO_FREE char *parent = TAKE(here);
        char target[PATH_MAX] = "";
        struct stat status;

        here = path_join(parent, part);
        if (lstat(here, &status) < 0)
            return fail_errno("cannot use %s", here);
        if (trust_owner(here, &status) < 0)
            return -1;
        /* In a sticky folder such as /var/tmp, others cannot replace what is ours. */
        if (S_ISDIR(status.st_mode) && others_can_write(&status) && !(status.st_mode & S_ISVTX))
            return refuse_mode(here, &status);
        if (!S_ISLNK(status.st_mode))
            continue;
        if (++*links > MOST_LINKS)
            return fail_with(ELOOP, "%s has more than %d links", path, MOST_LINKS);
        if (readlink(here, target, sizeof target - 1) < 0)
            return fail_errno("cannot read the link %s", here);

        AUTO_FREE char *followed = path_join(*target == '/' ? "/" : parent, target);

        if (check_way(followed, links) < 0)
            return -1;
    }
    return 0;
}

int trust_path(const char *path)
{
    int links = 0;

    return check_way(path, &links);
}

bool trust_is_open(const struct stat *status)
{
    return status->st_mode & (S_IWGRP | S_IWOTH);
}

int trust_folder(const char *path)
{
    struct stat status;

    if (trust_path(path) < 0)
        return -1;
    if (stat(path, &status) < 0)
        return fail_errno("cannot use %s", path);
    if (!S_ISDIR(status.st_mode))
        return fail_with(ENOTDIR, "%s is not a folder", path);
    /* On such a server, root can write only where everybody can. */
    if (trust_is_open(&status) && !(status.st_mode & S_ISVTX && mount_is_nfs(path)))
        return refuse_mode(path, &status);
    return 0;
}

int trust_make_folder(const char *path, unsigned mode)
{
    if (trust_folder(path) == 0)
        return 0;
    if (error_code() != ENOENT || folder_make_all(path, mode) < 0)
        return -1;
    return trust_folder(path);
}

int trust_owner(const char *path, const struct stat *status)
{
    return is_trusted_owner(status->st_uid) || trust_is_ours(path, status)
               ? 0
               : refuse_owner(path, status);
}

int trust_file(const char *path, const struct stat *status)
{
    if (!is_trusted_owner(status->st_uid))
        return refuse_owner(path, status);
    return others_can_write(status) ? refuse_mode(path, status) : 0;
}

int trust_program(const char *path, char **real)
{
    AUTO_FREE char *resolved = realpath(path, NULL);
    struct stat status;

    if (!resolved || stat(resolved, &status) < 0 || access(resolved, X_OK) < 0)
        return fail_errno("cannot run %s", path);
    if (trust_path(path) < 0 || trust_file(resolved, &status) < 0)
        return -1;
    text_replace(real, TAKE(resolved));
    return 0;
}
