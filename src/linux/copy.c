#include "linux/copy.h"

#include "base/memory.h"
#include "base/text.h"
#include "linux/copy_walk.h"
#include "linux/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int copy_tree(struct walk *walk, const struct stat *source)
{
    const struct copy *copy = walk->copy;

    if (!copy->follows_name)
        copy_remove_link(copy, 0, copy->folder, copy->name);

    AUTO_CLOSE int top =
        openat(copy->folder, copy->name,
               O_RDONLY | O_DIRECTORY | O_CLOEXEC | (copy->follows_name ? 0 : O_NOFOLLOW));

    walk->hidden = top < 0 && errno == ENOENT;
    if (walk->hidden && mkdirat(copy->folder, copy->temporary, S_IRWXU) == 0)
        top = openat(copy->folder, copy->temporary, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (top < 0 || fstat(top, &walk->top_status) < 0)
        return fail_errno("cannot make the folder %s", copy->name);
    if (walk->top_status.st_ino == source->st_ino && walk->top_status.st_dev == source->st_dev)
        return fail("cannot copy %s into itself", copy->source_path);
    walk->top = top;

    bool reopened = copy_reopen_folder(top, source);

    if (copy_tree_contents(walk) < 0)
        return -1;
    if (reopened && copy_attributes(top, source) < 0)
        return copy_fail_at(walk, "");
    /* One call for the whole tree is far quicker than one for each file. */
    if (walk->hidden && (copy_attributes(top, source) < 0 || (copy->durable && syncfs(top) < 0) ||
                         rename_to_new(copy->folder, copy->temporary, copy->name) < 0))
        return copy_fail_at(walk, "");
    return 0;
}

/* Another copy may give a tree that name while ours is still hidden. Ours is then added to it. */
static int copy_or_merge_tree(struct walk *walk, const struct stat *source)
{
    const struct copy *copy = walk->copy;

    if (copy_tree(walk, source) == 0)
        return 0;
    if (!walk->hidden || (error_code() != EEXIST && error_code() != ENOTEMPTY))
        return -1;
    copy_forget_links(walk);
    walk->failed = false;
    copy->state->bytes = 0;
    return copy_tidy(copy->folder, copy->temporary, copy->state) < 0 ? -1 : copy_tree(walk, source);
}

static int copy_one_file(struct walk *walk, const struct stat *source)
{
    const struct copy *copy = walk->copy;
    AUTO_FREE char *name = text_copy(copy->name);
    struct folder_pair folder = {walk, .to = copy->folder};
    struct item item = {&folder, name, name, *source};
    struct stat old;

    /* A rename would replace /dev/null or /dev/stdout, where cp would write to them. */
    if (fstatat(copy->folder, name, &old, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG(old.st_mode))
        return fail("cannot replace %s: it is not a plain file", name);
    /* Standard input may be a file that is partly read. */
    if (S_ISREG(source->st_mode) && lseek(copy->source, 0, SEEK_CUR) > 0)
        item.status.st_mode = S_IFIFO;
    return copy_open_file(&item, copy->source) < 0 ? copy_fail_at(walk, "") : 0;
}

static int sync_folder(int folder)
{
    AUTO_CLOSE int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    /* A drop box cannot be opened, and some file systems cannot sync a folder. */
    return fd >= 0 && fsync(fd) < 0 && errno != EINVAL ? fail_errno("cannot write the copy to disk")
                                                       : 0;
}

static int remove_temporary(int folder, const char *name, struct copy_state *state)
{
    return tree_delete_in(folder, ".", name,
                          &(struct tree_options){.progress = &state->steps, .one_thread = true});
}

int copy_tidy(int folder, const char *temporary, struct copy_state *state)
{
    int result = 0;

    for (unsigned lane = 0; lane < LANES; lane++) {
        AUTO_FREE char *name = copy_lane_name(temporary, lane);

        if (remove_temporary(folder, name, state) < 0)
            result = -1;
    }
    return result;
}

int copy_run(const struct copy *copy)
{
    struct walk walk = {.copy = copy};
    struct stat source;

    if (fstat(copy->source, &source) < 0)
        return copy_fail_at(&walk, "");
    source.st_mode &= ~copy->withheld;
    /* An earlier try may have been killed. */
    remove_temporary(copy->folder, copy->temporary, copy->state);

    int result = S_ISDIR(source.st_mode) ? copy_or_merge_tree(&walk, &source)
                                         : copy_one_file(&walk, &source);
    struct error cause = *error_current();

    copy_forget_links(&walk);
    if (result < 0)
        copy_tidy(copy->folder, copy->temporary, copy->state);
    *error_current() = cause;
    return result == 0 && copy->durable ? sync_folder(copy->folder) : result;
}
