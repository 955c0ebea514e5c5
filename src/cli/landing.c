#include "cli/landing.h"

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/rivalry.h"
#include "linux/tree.h"
#include "linux/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* STEM.part, STEM.try2.part and so on: what a user saves of one, as with `mv PART{,.bak}` or
 * `cp -a PART{,2}`, has no such name. */
static bool is_part(const struct landing *landing, const char *entry)
{
    const char *rest = text_after(entry, landing->stem);
    const char *number = rest ? text_after(rest, ".try") : NULL;

    return text_equal(number ? number + strspn(number, "0123456789") : rest, ".part");
}

static int find_earlier_parts(struct landing *landing)
{
    strings_free(&landing->earlier_parts);
    if (folder_list(path_of_fd(landing->fd).text, false, &landing->earlier_parts) < 0)
        return -1;
    STRINGS_EACH (entry, &landing->earlier_parts)
        if (!is_part(landing, entry))
            return fail_with(EEXIST, "%s is there already", landing->folder);
    return 0;
}

/* A scratch's folders are as open as /tmp, so this one is not. The files may be another user's, who
 * must not choose where root puts them, by a link or otherwise. */
int landing_open(const char *folder, const char *name, struct landing *landing)
{
    struct stat status;

    *landing = (struct landing){text_copy(folder), text_format("unfinished-%s", name), .fd = -1,
                                .is_new = mkdir(folder, 0700) == 0};
    if (!landing->is_new && errno != EEXIST)
        return fail_errno("cannot make %s", folder);
    landing->fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (landing->fd < 0 && errno == EACCES)
        return fail_with(EEXIST, "%s is there already, and cannot be read", folder);
    if (landing->fd < 0 || fstat(landing->fd, &status) < 0)
        return fail("%s is there already, and is a link or a file", folder);
    if (geteuid() == 0 && trust_owner(folder, &status) < 0)
        return -1;
    return find_earlier_parts(landing);
}

char *landing_begin(struct landing *landing)
{
    /* Some file systems have no locks. */
    if (flock(landing->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        error_set(0, "another fetch is writing to %s", landing->folder);
        return NULL;
    }
    /* One may have come and gone since the folder was opened. */
    if (find_earlier_parts(landing) < 0)
        return NULL;
    landing->part = text_format("%s.part", landing->stem);
    for (int try = 2; strings_contain(&landing->earlier_parts, landing->part); try++)
        text_replace(&landing->part, text_format("%s.try%d.part", landing->stem, try));
    if (mkdirat(landing->fd, landing->part, S_IRWXU) == 0)
        return text_format("/proc/%d/fd/%d/%s", (int)getpid(), landing->fd, landing->part);
    error_set_errno("cannot make a folder in %s", landing->folder);
    return NULL;
}

/* A folder can only be moved to another by one who may write to it. */
static int move_up(const struct landing *landing, const char *name)
{
    AUTO_FREE char *path = path_join(landing->part, name);
    struct stat status;
    bool reopens = fstatat(landing->fd, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                   S_ISDIR(status.st_mode) && !(status.st_mode & S_IWUSR) && geteuid() != 0;

    if ((reopens && fchmodat(landing->fd, path, status.st_mode | S_IWUSR, 0) < 0) ||
        rename_to_new(landing->fd, path, name) < 0 ||
        (reopens && fchmodat(landing->fd, name, status.st_mode, 0) < 0))
        return fail_errno("cannot move %s into place", path);
    return 0;
}

int landing_complete(const struct landing *landing)
{
    AUTO_FREE char *part = path_join(path_of_fd(landing->fd).text, landing->part);
    AUTO_STRINGS struct strings names = {0};
    progress_count progress = 0;

    if (folder_list(part, false, &names) < 0)
        return -1;
    STRINGS_EACH (name, &names)
        if (move_up(landing, name) < 0)
            return -1;
    unlinkat(landing->fd, landing->part, AT_REMOVEDIR);
    /* The user may destroy the original next. */
    if (syncfs(landing->fd) < 0)
        return fail_errno("cannot write %s to disk", landing->folder);
    STRINGS_EACH (earlier, &landing->earlier_parts)
        if (tree_delete_in(landing->fd, landing->folder, earlier,
                           &(struct tree_options){.progress = &progress}) < 0)
            log_error();
    return 0;
}

void landing_give_up(const struct landing *landing)
{
    if (unlinkat(landing->fd, landing->part, AT_REMOVEDIR) < 0 && errno != ENOENT)
        error_advise("what has arrived is in %s/%s, and may be cut short", landing->folder,
                     landing->part);
    else if (landing->is_new)
        rmdir(landing->folder);
    if (landing->earlier_parts.count)
        error_advise("earlier tries take room in %s/%s*.part until one succeeds or you delete them",
                     landing->folder, landing->stem);
}

void landing_close(struct landing *landing)
{
    free_pointer(&landing->folder);
    free_pointer(&landing->stem);
    free_pointer(&landing->part);
    strings_free(&landing->earlier_parts);
    close_fd(&landing->fd);
}
