#include "queue/daemon/gpu_search.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "queue/daemon/runs.h"
#include "queue/wire.h"
#include "resource/members/members.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* These keep every GPU open and compute nothing. The kernel cuts a name to 15 letters. */
#define WATCHERS                                                                                   \
    "nvidia-persiste,nvidia-smi,nvidia-powerd,nv-fabricmanage,nv-hostengine,dcgm-exporter,"        \
    "nvidia_gpu_expo,nvtop,nvitop,gpustat,btop,rocm-smi,amd-smi,xpu-smi,Xorg,Xwayland,"            \
    "gnome-shell,kwin_wayland,jobcell-metrics"

#define SLICE (SECOND / 10)
/* Each after the first is of the processes that have begun meanwhile. */
#define PASSES 3

static bool only_watches(const struct config *config, const char *command)
{
    AUTO_STRINGS struct strings more =
        strings_split(config->gpu_watchers ? config->gpu_watchers : "", ",");

    STRINGS_EACH (name, &more)
        if (strncmp(name, command, 15) == 0)
            return true;
    return text_has_word(WATCHERS, ",", command);
}

/* Where no fence stops it, a job's driver opens GPUs that the job does not use. */
static bool is_in_unfenced_job(const struct daemon *daemon, pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/environ", pid);
    AUTO_CLOSE int fd = daemon->machine.enforces_gpus ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    AUTO_FREE char *bytes = fd < 0 ? NULL : file_read_fd(fd, path, 4 << 20, &length);
    AUTO_STRINGS struct strings variables = items_unpack(bytes ? bytes : "", bytes ? length : 0);

    return text_equal(items_text(&variables, QUEUE_VARIABLE, NULL), daemon->config->state_dir);
}

/* NULL for one that does not count. */
static char *describe_process(const struct daemon *daemon, pid_t pid)
{
    AUTO_USER struct user user = {0};
    struct process_status status;
    struct stat folder;

    if (process_status(pid, &status) < 0 || only_watches(daemon->config, status.command) ||
        is_in_unfenced_job(daemon, pid) || stat(process_folder(pid).text, &folder) < 0 ||
        user_of_uid(folder.st_uid, &user) < 0)
        return NULL;
    return text_format("%s of %s (pid %d)", status.command, user.name, pid);
}

static bool is_of_a_job(struct gpu_search *search, const struct daemon *daemon, pid_t pid)
{
    if (!search->of_jobs.count) {
        EACH_RUN (run, daemon) {
            AUTO_CELL struct cell *cell =
                run->job.gpu_paths ? runs_open_cell(daemon, run->job.id) : NULL;
            AUTO_PIDS struct pids members = {0};

            if (cell && members_list(cell, NULL, &members) == 0)
                for (size_t i = 0; i < members.count; i++)
                    pids_add(&search->of_jobs, members.items[i]);
        }
        pids_sort(&search->of_jobs);
    }
    return pids_contain(&search->of_jobs, pid);
}

/* By its numbers, since a container may have it under another GPU's name. Only a file in the GPU's
 * folder is asked for those, and not its server, which could hang. */
static bool is_gpu(const char *link, const char *target, const char *gpu)
{
    size_t folder_length = (size_t)(path_name(gpu) - gpu);
    struct statx open_file;
    struct stat device;

    return strncmp(target, gpu, folder_length) == 0 && !strchr(target + folder_length, '/') &&
           statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &open_file) == 0 &&
           S_ISCHR(open_file.stx_mode) && stat(gpu, &device) == 0 &&
           makedev(open_file.stx_rdev_major, open_file.stx_rdev_minor) == device.st_rdev;
}

static void note(struct strings *found, const char *gpu, const struct daemon *daemon, pid_t pid)
{
    AUTO_FREE char *who = items_text(found, gpu, NULL) ? NULL : describe_process(daemon, pid);

    items_add(found, gpu, who);
}

static int search_process(struct gpu_search *search, const struct daemon *daemon, pid_t pid)
{
    AUTO_FREE char *folder = path_join(process_folder(pid).text, "fd");
    AUTO_STRINGS struct strings fds = {0};

    /* It has ended; or it is another user's, and this is a personal daemon. */
    if (folder_list(folder, false, &fds) < 0)
        return error_code() == EMFILE || error_code() == ENFILE || error_code() == ENOMEM ? -1 : 0;
    STRINGS_EACH (fd, &fds) {
        AUTO_FREE char *link = path_join(folder, fd);
        char target[PATH_MAX];
        ssize_t length = readlink(link, target, sizeof target - 1);

        target[length > 0 ? length : 0] = '\0';
        STRINGS_EACH (gpu, &search->idle)
            if (is_gpu(link, target, gpu))
                note(&search->on_idle, gpu, daemon, pid);
        STRINGS_EACH (gpu, &search->busy)
            if (is_gpu(link, target, gpu) && !is_of_a_job(search, daemon, pid))
                note(&search->on_busy, gpu, daemon, pid);
    }
    return 0;
}

static int begin_pass(struct gpu_search *search)
{
    AUTO_PIDS struct pids all = {0};

    if (process_list_all(&all) < 0)
        return -1;
    pids_free(&search->pass);
    pids_free(&search->of_jobs);
    for (size_t i = 0; i < all.count; i++)
        if (!pids_contain(&search->searched, all.items[i]))
            pids_add(&search->pass, all.items[i]);
    pids_free(&search->searched);
    search->searched = TAKE_AND_LEAVE(all, (struct pids){0});
    search->next = 0;
    search->passes++;
    return 0;
}

static int search_until(struct gpu_search *search, const struct daemon *daemon, int64_t deadline)
{
    if (!search->idle.count && !search->busy.count)
        return 1;
    do {
        if (search->next < search->pass.count) {
            if (search_process(search, daemon, search->pass.items[search->next++]) < 0)
                return -1;
        } else if (search->passes == PASSES || (search->passes && !search->pass.count)) {
            return 1;
        } else if (begin_pass(search) < 0) {
            return -1;
        }
    } while (clock_now() < deadline);
    return 0;
}

int gpu_search_go_on(struct gpu_search *search, const struct daemon *daemon)
{
    int64_t begun = clock_now();
    int result = search_until(search, daemon, begun + SLICE);

    search->took += clock_now() - begun;
    return result;
}

void gpu_search_free(struct gpu_search *search)
{
    strings_free(&search->idle);
    strings_free(&search->busy);
    strings_free(&search->on_idle);
    strings_free(&search->on_busy);
    pids_free(&search->searched);
    pids_free(&search->pass);
    pids_free(&search->of_jobs);
    *search = (struct gpu_search){0};
}
