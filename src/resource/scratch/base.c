#include "resource/scratch/base.h"

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "config/site.h"
#include "linux/errand.h"
#include "linux/machine.h"
#include "linux/mount.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_TRIES = 100
};

/* On NFS, root may be able to write only where everybody can, and the folder is used as it is. */
static int is_open(const void *base, progress_count *progress)
{
    struct stat status;

    (void)progress;
    return stat(base, &status) == 0 && trust_is_open(&status) &&
           !(status.st_mode & S_ISVTX && mount_is_nfs(base));
}

bool base_needs_shelter(const char *base, int64_t patience)
{
    if (mount_seems_remote(base))
        return errand_run(&(struct errand){base, is_open, base, patience}) > 0;
    return is_open(base, NULL);
}

/* Without the sticky bit, whoever can write to a folder can replace anything in it. */
static int make_sticky(const char *base)
{
    AUTO_FREE char *parent = path_parent(base);
    struct stat status;

    if (lstat(base, &status) < 0 || !S_ISDIR(status.st_mode) || !trust_is_open(&status) ||
        status.st_mode & S_ISVTX)
        return 0;
    if (trust_path(parent) < 0 || trust_owner(base, &status) < 0)
        return -1;
    if (chmod(base, (status.st_mode & ALLPERMS) | S_ISVTX) < 0)
        return fail_errno("cannot set the sticky bit of %s", base);
    log_line("set the sticky bit of %s, so that users cannot move each other's files", base);
    return 0;
}

static int move_aside(const char *shelter)
{
    AUTO_FREE char *aside = text_format("%s-moved-%08" PRIx32, shelter, machine_random());

    if (rename(shelter, aside) < 0)
        return errno == ENOENT ? 0 : fail_errno("cannot move %s out of the way", shelter);
    log_line("%s was another user's, and is now %s", shelter, aside);
    return 0;
}

int base_make_shelter(const char *base)
{
    AUTO_FREE char *shelter = path_join(base, SHELTER);
    struct stat status;

    if (make_sticky(base) < 0 || (trust_path(base) < 0 && error_code() != ENOENT))
        return -1;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (trust_make_folder(shelter, 0711) == 0)
            return 0;
        if (lstat(shelter, &status) < 0 || trust_owner(shelter, &status) == 0 ||
            move_aside(shelter) < 0)
            return -1;
    }
    return fail("another user keeps making %s", shelter);
}
