#include "resource/scratch/volume.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "linux/event.h"
#include "linux/tool.h"
#include "record/record.h"

#include <errno.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define MKFS "mkfs.ext4"
#define TOOL_PATIENCE (2 * MINUTE)

int volume_probe(void)
{
    AUTO_FREE char *mkfs = tool_find(MKFS);

    return mkfs ? 0 : fail_advising("it is in e2fsprogs");
}

/* While it still shares our locks, so that no teardown can miss it. */
static int note_tool(void *context)
{
    struct cell *cell = context;

    return process_ref_of(getpid(), &cell->scratch.tool) < 0
               ? -1
               : record_note(cell, &cell->scratch.tool);
}

int volume_await_tool(struct cell *cell)
{
    record_refresh(cell);
    for (struct retry retry = retry_until(clock_now() + cell->kill_timeout);
         process_ref_alive(cell->scratch.tool);)
        if (!retry_wait(&retry))
            return fail_with(EBUSY, "process %d is still at work on its volume",
                             (int)cell->scratch.tool.pid);
    return 0;
}

int volume_run_tool(struct cell *cell, const char *const *argv, char **output)
{
    log_trace("cell %s: running %s", cell->id, argv[0]);
    if (volume_await_tool(cell) < 0)
        return -1;
    return tool_run(&(struct tool){argv, TOOL_PATIENCE, output, note_tool, cell});
}

int volume_format(struct cell *cell, const char *path, bool is_blank)
{
    /* Only what may be held has to come through a power cut. Inodes are twice the usual number,
     * for trees of small files. */
    const char *const argv[] = {MKFS,
                                "-q",
                                "-F",
                                "-m",
                                "0",
                                "-b",
                                "4096",
                                "-i",
                                "8192",
                                "-I",
                                "256",
                                "-O",
                                cell_may_be_held(cell) ? "^resize_inode,sparse_super2"
                                                       : "^resize_inode,sparse_super2,^has_journal",
                                "-E",
                                is_blank ? "lazy_itable_init=1,lazy_journal_init=1,nodiscard"
                                         : "lazy_itable_init=1",
                                path,
                                NULL};

    return volume_run_tool(cell, argv, NULL);
}

int volume_mount(const char *device, const char *path)
{
    if (mount(device, path, "ext4", MS_NOSUID | MS_NODEV, "noinit_itable") < 0)
        return fail_errno("cannot mount ext4 on %s", path);
    return chmod(path, 0700) < 0 ? fail_errno("cannot close %s to other users", path) : 0;
}
