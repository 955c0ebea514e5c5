#include "linux/project.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/ioctl_filter.h"
#include "linux/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/dqblk_xfs.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/quota.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    PROJECT_QUOTA = 2,
    BLOCK = 512
};

static char *device_of(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return NULL;
    AUTO_FREE char *folder =
        text_format("/sys/dev/block/%u:%u", major(status.st_dev), minor(status.st_dev));
    AUTO_FREE char *facts = file_read_in(folder, "uevent");
    const char *name = facts ? strstr(facts, "DEVNAME=") : NULL;

    errno = ENOTBLK;
    if (!name)
        return NULL;
    name += strlen("DEVNAME=");
    return text_format("/dev/%.*s", (int)strcspn(name, "\n"), name);
}

/* XFS's commands, which the kernel takes for ext4 too. */
static int control(unsigned command, const char *path, uint32_t id, void *data)
{
    AUTO_FREE char *device = device_of(path);

    return device ? quotactl((int)QCMD(command, PROJECT_QUOTA), device, (int)id, data) : -1;
}

int project_probe(const char *path)
{
    struct fs_quota_statv state = {.qs_version = FS_QSTATV_VERSION1};

    if (control(Q_XGETQSTATV, path, 0, &state) < 0 || !(state.qs_flags & FS_QUOTA_PDQ_ENFD))
        return fail("%s is not on XFS or ext4 mounted with prjquota", path);
    return 0;
}

int project_read(const char *path, uint32_t id, struct project *project)
{
    struct fs_disk_quota quota = {0};

    /* XFS knows nothing of a project that has neither files nor limits. */
    if (control(Q_XGETQUOTA, path, id, &quota) < 0 && errno != ENOENT)
        return fail_errno("cannot read the quota of project %u on %s", id, path);
    *project = (struct project){
        .bytes = (int64_t)quota.d_bcount * BLOCK,
        .files = (int64_t)quota.d_icount,
        .limited = quota.d_blk_hardlimit || quota.d_blk_softlimit || quota.d_ino_hardlimit ||
                   quota.d_ino_softlimit,
    };
    return 0;
}

int project_limit(const char *path, uint32_t id, int64_t bytes, int64_t files)
{
    struct fs_disk_quota quota = {
        .d_version = FS_DQUOT_VERSION,
        .d_flags = FS_PROJ_QUOTA,
        .d_fieldmask = FS_DQ_BHARD | FS_DQ_IHARD,
        .d_id = id,
        .d_blk_hardlimit = (uint64_t)bytes / BLOCK,
        .d_ino_hardlimit = (uint64_t)files,
    };

    if (control(Q_XSETQLIM, path, id, &quota) < 0)
        return fail_errno("cannot set the quota of project %u on %s", id, path);
    return 0;
}

int project_assign(const char *folder, uint32_t id)
{
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct fsxattr attributes;

    if (fd < 0 || ioctl(fd, FS_IOC_FSGETXATTR, &attributes) < 0)
        return fail_errno("cannot read the attributes of %s", folder);
    attributes.fsx_projid = id;
    attributes.fsx_xflags |= FS_XFLAG_PROJINHERIT;
    if (ioctl(fd, FS_IOC_FSSETXATTR, &attributes) < 0)
        return fail_errno("cannot put %s in project %u", folder, id);
    return 0;
}

uint32_t project_of_deleted(const char *link)
{
    AUTO_CLOSE int handle = open(link, O_PATH | O_CLOEXEC);
    struct statx status;
    struct fsxattr attributes;

    /* Opening anything else, such as a device, could disturb it. */
    if (statx(handle, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_NLINK, &status) <
            0 ||
        !S_ISREG(status.stx_mode) || status.stx_nlink)
        return 0;

    AUTO_CLOSE int fd = open(path_of_fd(handle).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    return ioctl(fd, FS_IOC_FSGETXATTR, &attributes) < 0 ? 0 : attributes.fsx_projid;
}

/* On ext4 that capability overrides every quota. */
static int drop_resource_override(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

    if (prctl(PR_CAPBSET_DROP, CAP_SYS_RESOURCE) < 0 || syscall(SYS_capget, &header, sets) < 0)
        return -1;
    sets[0].effective &= ~(1U << CAP_SYS_RESOURCE);
    sets[0].permitted &= ~(1U << CAP_SYS_RESOURCE);
    sets[0].inheritable &= ~(1U << CAP_SYS_RESOURCE);
    return (int)syscall(SYS_capset, &header, sets);
}

int project_confine(void)
{
    /* A file's owner may change its project, and stop a folder from passing it on. */
    static const unsigned requests[] = {FS_IOC_FSSETXATTR, FS_IOC_SETFLAGS, FS_IOC32_SETFLAGS, 0};

    if (ioctl_filter_forbid(requests, SYS_file_setattr) < 0 || drop_resource_override() < 0)
        return fail_errno("cannot bind the job to its quota");
    return 0;
}
