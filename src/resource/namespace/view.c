#include "resource/namespace/view.h"

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "config/dir_conf.h"
#include "linux/mount.h"
#include "linux/mountinfo.h"
#include "record/format.h"
#include "resource/namespace/passage.h"
#include "resource/namespace/stand_ins.h"
#include "resource/scratch/annex.h"
#include "resource/scratch/scratch.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* In the base folder: always empty on the host. */
#define SCRIPT_FOLDER ".script"
#define MQUEUE_MAGIC 0x19800202

static int open_folder(const char *path)
{
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

    return fd < 0 ? fail_errno("cannot open %s", path) : fd;
}

/* Only the usual two are surely root's. On the way to another, its user could put a link. */
static int aim_at(const struct cell *cell, const char *dir, int *fd, char **target)
{
    bool is_safe = !cell_is_for_other_user(cell) || text_has_word("/tmp " SHM, " ", dir);

    if (!is_safe && (*fd = passage_open_without_links(dir)) < 0) {
        error_current()->code = ENOTDIR;
        return fail_in("cannot make %s private", dir);
    }
    *target = text_copy(is_safe ? dir : path_of_fd(*fd).text);
    return 0;
}

static int make_private(const struct cell *cell, const struct binding *binding)
{
    AUTO_DIR_CONF struct dir_conf conf =
        dir_conf_find(&cell->namespaces.dir_confs, binding->target);
    int64_t size = dir_conf_size(&conf) ? 0 : cell->limits.scratch;
    AUTO_CLOSE int fd = -1;
    AUTO_FREE char *target = NULL;

    if (aim_at(cell, binding->target, &fd, &target) < 0)
        return -1;
    if (binding->source >= 0)
        return mount_bind(binding->source, target);
    if (text_equal(binding->target, SHM))
        size = cell->limits.shm;
    return mount_tmpfs_with(cell->name, target, 01777, size, conf.tmpfs_options);
}

/* Last of all, since a folder may become its user's, or read-only. */
static int finish_private(const struct cell *cell, const struct binding *binding)
{
    AUTO_DIR_CONF struct dir_conf conf =
        dir_conf_find(&cell->namespaces.dir_confs, binding->target);
    AUTO_CLOSE int fd = -1;
    AUTO_FREE char *target = NULL;

    /* A server that squashes root refuses, and the folder is open to the user all the same. */
    if (cell->policies.user_owns_folders && binding->source >= 0 &&
        fchownat(binding->source, "", (uid_t)cell->user.uid, (gid_t)-1, AT_EMPTY_PATH) < 0)
        log_trace("cell %s: %s stays root's", cell->id, binding->target);
    if (!conf.flags && (binding->source < 0 || geteuid() != 0))
        return 0;
    return aim_at(cell, binding->target, &fd, &target) < 0 ? -1 : mount_disarm(target, conf.flags);
}

/* The host's /dev/mqueue would go on showing the host's message queues. */
static int replace_mqueue(const struct namespaces *namespaces)
{
    struct statfs status;

    if (!namespaces->private_ipc || statfs("/dev/mqueue", &status) < 0 ||
        status.f_type != MQUEUE_MAGIC)
        return 0;
    if (mount("mqueue", "/dev/mqueue", "mqueue", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
        return fail_errno("cannot mount /dev/mqueue");
    return 0;
}

/* Otherwise the name is the job's, and may be a link to anywhere. */
static bool is_the_hosts(const struct namespaces *namespaces, const struct bindings *passed,
                         const char *path)
{
    return !passage_is_needed(namespaces, path) || passages_include(passed, path);
}

/* Covers the other cells' scratch and records. The covers are writable and belong to this cell,
 * so cells that its job makes work as usual, and go when it goes. */
static int hide_other_cells(const struct cell *cell, int scratch, const struct bindings *passed)
{
    AUTO_FREE char *scratches = path_join(cell->scratch.base, cell->node);
    AUTO_FREE char *records = path_join(cell->state_dir, cell->node);

    if (is_the_hosts(&cell->namespaces, passed, scratches) && mount_bind(scratch, scratches) < 0 &&
        error_code() != ENOENT)
        return -1;
    if (is_the_hosts(&cell->namespaces, passed, records) &&
        mount_tmpfs(cell->name, records, 0700, 64 * MIB) < 0 && error_code() != ENOENT)
        return -1;
    return 0;
}

char *view_script_path(const struct cell *cell)
{
    return text_format("%s/" SCRIPT_FOLDER "/%s", cell->scratch.base, cell->name);
}

/* On a read-only tmpfs, where no tidying by the job and no full disk can reach it. */
static int provide_script(const struct cell *cell)
{
    const char *text = cell->namespaces.script;
    AUTO_FREE char *path = view_script_path(cell);
    AUTO_FREE char *folder = path_parent(path);

    if (folder_make_all(folder, 0711) < 0 || mount_tmpfs(cell->name, folder, 0711, 0) < 0)
        return -1;

    AUTO_CLOSE int fd = file_open_private(path, O_WRONLY | O_CREAT | O_EXCL);

    if (fd < 0 || file_write_all(fd, text, strlen(text)) < 0 || fchmod(fd, 0500) < 0 ||
        (cell_is_for_other_user(cell) &&
         fchown(fd, (uid_t)cell->user.uid, (gid_t)cell->user.gid) < 0) ||
        close(TAKE_FD(fd)) < 0 ||
        mount(NULL, folder, NULL, MS_REMOUNT | MS_RDONLY | MS_NOSUID | MS_NODEV, NULL) < 0)
        return fail_errno("cannot make %s", path);
    return 0;
}

char *view_outer_cell(const struct cell *cell)
{
    AUTO_FREE char *scratches = path_join(cell->scratch.base, cell->node);
    AUTO_FREE char *mounts = file_read("/proc/self/mountinfo");
    AUTO_CELL struct cell *outer = cell_new();
    struct mount_entry holder = {0};
    struct mount_entry mount;

    /* A cell's tmpfs mounts bear its name. */
    for (char *cursor = mounts; mountinfo_next(&cursor, &mount);) {
        if (text_equal(mount.type, "tmpfs"))
            format_parse_name(mount.source, outer);
        if (path_within(scratches, mount.point) &&
            (!holder.point || path_within(mount.point, holder.point)))
            holder = mount;
    }
    if (!outer->name || !holder.point)
        return NULL;

    bool is_outers = text_equal(holder.point, scratches) || text_equal(holder.point, "/tmp") ||
                     text_equal(holder.source, outer->name) || strstr(holder.root, outer->name);

    return is_outers ? TAKE(outer->id) : NULL;
}

static bool has_users_files(const struct namespaces *namespaces)
{
    return namespaces->work_dir || namespaces->required.count;
}

char *view_tmpdir(const struct cell *cell)
{
    return has_users_files(&cell->namespaces) ? text_format("/tmp/jobcell-%s", cell->generation)
                                              : text_copy("/tmp");
}

int view_build(const struct cell *cell, bool *forbidden)
{
    __attribute__((cleanup(bindings_free))) struct bindings private = {0};
    __attribute__((cleanup(bindings_free))) struct bindings passed = {0};
    AUTO_FREE char *tmpdir = view_tmpdir(cell);

    /* As a slave, the cell sees what the host mounts and unmounts later, autofs included. */
    if (mount(NULL, "/", NULL,
              MS_REC | (cell->namespaces.follows_host_mounts ? MS_SLAVE : MS_PRIVATE), NULL)) {
        *forbidden = errno == EPERM || errno == EACCES;
        return fail_errno("cannot mount in a new namespace");
    }
    if (scratch_mount(cell) < 0 || stand_ins_mount(cell) < 0 || passages_open(cell, &passed) < 0)
        return -1;

    AUTO_FREE char *scratch_folder = scratch_path(cell);
    AUTO_CLOSE int scratch = open_folder(scratch_folder);

    if (scratch < 0)
        return -1;
    STRINGS_EACH (dir, &cell->namespaces.dirs) {
        AUTO_FREE char *backing = folder_backing(cell, dir);
        int source = -1;

        if (backing && (source = open_folder(backing)) < 0)
            return -1;
        bindings_add(&private, (struct binding){source, text_copy(dir)});
    }
    for (size_t i = 0; i < private.count; i++)
        if (make_private(cell, &private.items[i]) < 0)
            return -1;
    if (passages_make(cell, &passed) < 0)
        return -1;
    if (has_users_files(&cell->namespaces) && strings_contain(&cell->namespaces.dirs, "/tmp") &&
        folder_make(tmpdir, 01777) < 0)
        return -1;
    if (cell->namespaces.script && provide_script(cell) < 0)
        return -1;
    for (size_t i = 0; i < private.count; i++)
        if (finish_private(cell, &private.items[i]) < 0)
            return -1;
    return replace_mqueue(&cell->namespaces) < 0 ? -1 : hide_other_cells(cell, scratch, &passed);
}
