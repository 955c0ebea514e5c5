#include "linux/rivalry.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ATTRIBUTE "user.jobcell.origin"
/* For a file system that keeps whole seconds, and for machines whose clocks differ a little. */
#define TIME_MARGIN (2 * SECOND)

enum {
    MOST_NAMES = 100
};

/* An entry that is ready, and the name that it wants. */
struct move {
    const struct rivalry *rivalry;
    int folder;
    const char *temporary;
    const char *name;
};

enum outcome {
    FAILED = -1,
    PLACED,
    TAKEN,
    CHANGED, /* under our hands, so look again */
};

int rename_to_new(int folder, const char *from, const char *to)
{
    struct stat status;

    if (renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS)
        return -1;
    /* NFS has no such flag, but makes a link only under a new name. */
    if (linkat(folder, from, folder, to, 0) == 0)
        return unlinkat(folder, from, 0);
    if (errno != EPERM && errno != ENOTSUP && errno != ENOSYS)
        return -1;
    /* A folder has no links, but replaces only an empty one. */
    if (fstatat(folder, to, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return renameat(folder, from, folder, to);
    errno = EEXIST;
    return -1;
}

int rivalry_mark(const struct rivalry *rivalry, int fd)
{
    AUTO_FREE char *origin = text_format("%" PRId64 " %s", rivalry->since, rivalry->who);

    return fsetxattr(fd, ATTRIBUTE, origin, strlen(origin), 0) < 0 && errno != ENOTSUP ? -1 : 0;
}

static int open_file(int folder, const char *name)
{
    return openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static int64_t change_time(const struct stat *status)
{
    return status->st_ctim.tv_sec * SECOND + status->st_ctim.tv_nsec / 1000000;
}

/* How far a server's clock is ahead of ours, from touching our own entry. */
static int64_t clock_lead(const struct move *move)
{
    const struct timespec only_access[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
    struct stat status;

    if (utimensat(move->folder, move->temporary, only_access, AT_SYMLINK_NOFOLLOW) < 0 ||
        fstatat(move->folder, move->temporary, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;

    int64_t lead = change_time(&status) - clock_calendar();

    return llabs(lead) < SECOND ? 0 : lead;
}

static bool is_rivals(const struct move *move, const char *name, const struct stat *status)
{
    const struct rivalry *rivalry = move->rivalry;
    AUTO_CLOSE int fd = S_ISREG(status->st_mode) ? open_file(move->folder, name) : -1;
    char origin[256] = "";
    char *who = NULL;

    if (fd >= 0 && fgetxattr(fd, ATTRIBUTE, origin, sizeof origin - 1) > 0) {
        int64_t since = strtoll(origin, &who, 10);

        return since > rivalry->since ||
               (since == rivalry->since && !text_equal(text_after(who, " "), rivalry->who));
    }

    /* A rival would have marked it, unless its machine mounts the folder in another way. */
    bool could_be_marked = fd >= 0 && errno == ENODATA;

    if (rivalry->names_are_ours)
        return false;
    return change_time(status) - clock_lead(move) >
           rivalry->since - (could_be_marked ? 0 : TIME_MARGIN);
}

static bool have_same_bytes(int one, int other)
{
    char buffers[2][64 << 10];

    for (;;) {
        ssize_t got = read(one, buffers[0], sizeof *buffers);

        if (got < 0 || read(other, buffers[1], sizeof *buffers) != got ||
            memcmp(buffers[0], buffers[1], (size_t)got) != 0)
            return false;
        if (got == 0)
            return true;
    }
}

static bool is_same_as_ours(const struct move *move, const struct stat *theirs)
{
    char targets[2][PATH_MAX] = {"", ""};
    struct stat ours;

    if (fstatat(move->folder, move->temporary, &ours, AT_SYMLINK_NOFOLLOW) < 0 ||
        ours.st_mode != theirs->st_mode || ours.st_size != theirs->st_size)
        return false;
    if (S_ISLNK(ours.st_mode))
        return readlinkat(move->folder, move->temporary, targets[0], PATH_MAX - 1) > 0 &&
               readlinkat(move->folder, move->name, targets[1], PATH_MAX - 1) > 0 &&
               text_equal(targets[0], targets[1]);
    if (!S_ISREG(ours.st_mode))
        return true;

    AUTO_CLOSE int one = open_file(move->folder, move->temporary);
    AUTO_CLOSE int other = open_file(move->folder, move->name);

    return have_same_bytes(one, other);
}

/* A file that serves for two is neither's to replace when it runs again. */
static bool share(const struct move *move, const struct stat *status)
{
    AUTO_CLOSE int fd = S_ISREG(status->st_mode) ? open_file(move->folder, move->name) : -1;
    struct rivalry several = *move->rivalry;
    bool was_read_only =
        fd >= 0 && !(status->st_mode & S_IWUSR) && fchmod(fd, status->st_mode | S_IWUSR) == 0;

    several.who = "several";

    bool is_marked = !S_ISREG(status->st_mode) || rivalry_mark(&several, fd) == 0;

    if (was_read_only)
        fchmod(fd, status->st_mode);
    return is_marked;
}

/* Two rivals may both find the same old file. Each must first move its own to a name that is made
 * of the old one's inode, and only one can. From there it is renamed over the old. */
static enum outcome replace_old(const struct move *move, const struct stat *old)
{
    AUTO_FREE char *claim = text_format(".jobcell-%" PRIx64 "-%" PRIx64 ".part",
                                        (uint64_t)old->st_ino, (uint64_t)move->rivalry->since);
    struct stat status;

    if (rename_to_new(move->folder, move->temporary, claim) < 0) {
        if (errno != EEXIST)
            return FAILED;
        /* An earlier try of our own may have been killed here. */
        if (fstatat(move->folder, claim, &status, AT_SYMLINK_NOFOLLOW) < 0)
            return CHANGED;

        struct rivalry wary = *move->rivalry;

        wary.names_are_ours = false;
        if (is_rivals(&(struct move){&wary, move->folder, move->temporary}, claim, &status))
            return TAKEN;
        return unlinkat(move->folder, claim, 0) < 0 ? FAILED : CHANGED;
    }

    bool is_unchanged = fstatat(move->folder, move->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                        status.st_ino == old->st_ino && change_time(&status) == change_time(old);

    if (is_unchanged && renameat(move->folder, claim, move->folder, move->name) == 0)
        return PLACED;

    int code = errno;

    if (renameat(move->folder, claim, move->folder, move->temporary) < 0)
        return FAILED;
    errno = code;
    return is_unchanged ? FAILED : CHANGED;
}

static enum outcome try_name(const struct move *move)
{
    struct stat status;

    if (rename_to_new(move->folder, move->temporary, move->name) == 0)
        return PLACED;
    if (errno != EEXIST)
        return FAILED;
    if (fstatat(move->folder, move->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? CHANGED : FAILED;
    if (S_ISDIR(status.st_mode))
        return TAKEN;
    if (!is_rivals(move, move->name, &status))
        return replace_old(move, &status);
    return is_same_as_ours(move, &status) && share(move, &status) ? PLACED : TAKEN;
}

char *rivalry_publish(const struct rivalry *rivalry, int folder, const char *temporary,
                      const char *name)
{
    AUTO_FREE char *wanted = text_copy(name);

    for (int tries = 0; tries < MOST_NAMES; tries++) {
        enum outcome outcome = try_name(&(struct move){rivalry, folder, temporary, wanted});

        if (outcome == PLACED)
            return TAKE(wanted);
        if (outcome == FAILED)
            return NULL;
        if (outcome == TAKEN)
            text_replace(&wanted, text_format("%s.%s", wanted, rivalry->suffix));
    }
    errno = EEXIST;
    return NULL;
}

bool rivalry_has(const struct rivalry *rivalry, int folder, const char *temporary, const char *name)
{
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        symlinkat(".", folder, temporary) < 0)
        return true;

    bool has = is_rivals(&(struct move){rivalry, folder, temporary}, name, &status);

    unlinkat(folder, temporary, 0);
    return has;
}
