#include "resource/namespace/pin.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/beneath.h"
#include "linux/mount.h"
#include "record/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define PINS ".pins"

static bool is_younger_than(int host_namespace_fd)
{
    AUTO_CLOSE int ours = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    int64_t id = mount_namespace_id(ours);

    return !id || id > mount_namespace_id(host_namespace_fd);
}

/* The kernel pins only a namespace with a higher id. Some kernels from 6.18 count these for each
 * CPU, in batches, so another CPU or the next batch has one. */
int pin_unshare(int flags, int host_namespace_fd)
{
    enum {
        MOST_TRIES = 1 << 16
    };
    cpu_set_t allowed;
    int result = unshare(flags);

    if (result < 0 || is_younger_than(host_namespace_fd) ||
        sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return result;
    for (size_t cpu = 0, tries = 0;
         result == 0 && tries < MOST_TRIES && !is_younger_than(host_namespace_fd);
         cpu = (cpu + 1) % CPU_SETSIZE) {
        cpu_set_t one = {0};

        CPU_SET(cpu, &one);
        if (CPU_ISSET(cpu, &allowed) && sched_setaffinity(0, sizeof one, &one) == 0) {
            result = unshare(CLONE_NEWNS);
            tries++;
        }
    }
    sched_setaffinity(0, sizeof allowed, &allowed);
    return result;
}

static int mount_on_file(int namespace_fd, const char *path)
{
    if (mknod(path, S_IFREG | 0600, 0) < 0 && errno != EEXIST)
        return fail_errno("cannot make %s", path);
    return mount_bind(namespace_fd, path);
}

char *pin_inside_path(const struct cell *cell)
{
    return text_format("%s/%s/.ipc", cell->state_dir, cell->node);
}

bool pin_ipc_inside(const struct cell *cell)
{
    AUTO_FREE char *path = pin_inside_path(cell);

    /* In a private folder, the job could move the pin. */
    STRINGS_EACH (dir, &cell->namespaces.dirs)
        if (path_within(path, dir))
            return false;
    return mount_on_file(cell->namespaces.ipc_fd, path) == 0;
}

static char *folder_path(const struct cell *cell)
{
    return text_format("%s/%s/" PINS, cell->state_dir, cell->node);
}

char *pin_path(const struct cell *cell, const char *kind)
{
    AUTO_FREE char *folder = folder_path(cell);

    return text_format("%s/%s.%s", folder, cell->name, kind);
}

/* Bound on itself, so that the pins' files show in every mount namespace. With a tmpfs, the
 * folder would look empty from elsewhere, and be removed with the pins in it. */
static int prepare_folder(int store, const char *folder)
{
    if (folder_make(folder, 0700) < 0)
        return -1;
    AUTO_CLOSE int unmounted = open_beneath(store, PINS, O_PATH | O_DIRECTORY);
    if (unmounted >= 0 && mount_bind(unmounted, folder) < 0)
        return -1;
    return mount(NULL, folder, NULL, MS_PRIVATE, NULL) < 0
               ? fail_errno("cannot make %s private", folder)
               : 0;
}

int pin_make(const struct cell *cell, const char *kind, int namespace_fd)
{
    AUTO_FREE char *folder = folder_path(cell);
    AUTO_FREE char *path = pin_path(cell, kind);
    AUTO_CLOSE int store = store_lock(cell);

    return store < 0 || prepare_folder(store, folder) < 0 ? -1 : mount_on_file(namespace_fd, path);
}

static bool is_on(const char *path, int namespace_fd)
{
    struct stat pin;
    struct stat namespace;

    return stat(path, &pin) == 0 && fstat(namespace_fd, &namespace) == 0 &&
           pin.st_dev == namespace.st_dev && pin.st_ino == namespace.st_ino;
}

bool pin_is_lost(const struct cell *cell)
{
    const struct namespaces *namespaces = &cell->namespaces;
    AUTO_FREE char *path = pin_path(cell, "mnt");

    return namespaces->pinned && namespaces->mount && !namespaces->holder.pid &&
           !is_on(path, namespaces->mount_fd);
}

int pin_restore(const struct cell *cell)
{
    const struct namespaces *namespaces = &cell->namespaces;
    AUTO_FREE char *ipc = pin_path(cell, "ipc");

    if (access(ipc, F_OK) == 0 && !is_on(ipc, namespaces->ipc_fd) &&
        pin_make(cell, "ipc", namespaces->ipc_fd) < 0)
        return -1;
    return pin_make(cell, "mnt", namespaces->mount_fd);
}

/* Removing a mount point also detaches what other namespaces have mounted on it. */
static int unmount_and_remove(const char *path)
{
    while (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
        continue;
    return remove(path) < 0 && errno != ENOENT ? fail_errno("cannot remove %s", path) : 0;
}

int pin_remove_all(const struct cell *cell)
{
    AUTO_FREE char *folder = folder_path(cell);
    AUTO_FREE char *mounts = pin_path(cell, "mnt");
    AUTO_FREE char *ipc = pin_path(cell, "ipc");
    AUTO_STRINGS struct strings others = {0};

    if (access(folder, F_OK) < 0 && errno == ENOENT)
        return 0;
    if (unmount_and_remove(mounts) < 0 || unmount_and_remove(ipc) < 0)
        return -1;
    AUTO_CLOSE int store = store_lock(cell);
    if (store < 0 || folder_list(folder, false, &others) < 0)
        return error_code() == ENOENT ? 0 : -1;
    return others.count ? 0 : unmount_and_remove(folder);
}
