#include "queue/daemon/gpu_search.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/path.h"
#include "linux/threads.h"
#include "queue/daemon/runs.h"
#include "queue/wire.h"
#include "resource/members/members.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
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

/* With those who get their orphans. */
static void list_processes_of_jobs(const struct daemon *daemon, struct pids *pids)
{
    EACH_RUN (run, daemon) {
        AUTO_CELL struct cell *cell =
            run->job.gpu_paths ? runs_open_cell(daemon, run->job.id) : NULL;
        AUTO_PIDS struct pids members = {0};

        if (!cell || members_list(cell, NULL, &members) < 0)
            continue;
        for (size_t i = 0; i < members.count; i++)
            pids_add(pids, members.items[i]);
        pids_add(pids, (pid_t)cell->life.keeper.pid);
        pids_add(pids, (pid_t)cell->namespaces.holder.pid);
    }
    pids_sort(pids);
}

/* Without cgroups, only its descent shows whose a process in a job's container is. */
static bool is_of_a_job(struct gpu_search *search, const struct daemon *daemon, pid_t pid)
{
    struct process_status status;

    if (!search->of_jobs.count)
        list_processes_of_jobs(daemon, &search->of_jobs);
    for (; pid > 1; pid = status.parent) {
        if (pids_contain(&search->of_jobs, pid))
            return true;
        if (process_status(pid, &status) < 0)
            return false;
    }
    return false;
}

static bool is_beside(const char *file, const char *gpu)
{
    size_t folder_length = (size_t)(path_name(gpu) - gpu);

    return strncmp(file, gpu, folder_length) == 0 && !strchr(file + folder_length, '/');
}

/* By its numbers, since a container may have it under another GPU's name. Only a file in a GPU's
 * folder is asked for those, and not its server, which could hang. */
static const struct sought *gpu_behind(const struct gpu_search *search, const char *link)
{
    AUTO_FREE char *file = process_open_file(link);
    bool may_be_one = false;
    struct statx status;

    for (size_t i = 0; file && i < search->count; i++)
        may_be_one |= is_beside(file, search->gpus[i].path);
    if (!may_be_one || statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &status) < 0 ||
        !S_ISCHR(status.stx_mode))
        return NULL;
    for (size_t i = 0; i < search->count; i++)
        if (is_beside(file, search->gpus[i].path) &&
            search->gpus[i].device == makedev(status.stx_rdev_major, status.stx_rdev_minor))
            return &search->gpus[i];
    return NULL;
}

static void search_descriptor(struct gpu_search *search, const struct daemon *daemon)
{
    const struct sought *gpu = gpu_behind(search, search->links.items[search->next_link++]);
    pid_t pid = search->pass.items[search->next - 1];

    if (!gpu || (gpu->is_busy && is_of_a_job(search, daemon, pid)))
        return;

    struct strings *found = gpu->is_busy ? &search->on_busy : &search->on_idle;
    AUTO_FREE char *who = items_text(found, gpu->path, NULL) ? NULL : describe_process(daemon, pid);

    items_add(found, gpu->path, who);
}

static int begin_process(struct gpu_search *search)
{
    strings_free(&search->links);
    search->next_link = 0;
    if (process_list_descriptors(search->pass.items[search->next++], &search->links) == 0)
        return 0;
    /* Otherwise it has ended; or it is another user's, and this is a personal daemon. */
    return error_code() == EMFILE || error_code() == ENFILE || error_code() == ENOMEM ? -1 : 0;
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
    if (!search->count)
        return 1;
    do {
        if (search->next_link < search->links.count) {
            search_descriptor(search, daemon);
        } else if (search->next < search->pass.count) {
            if (begin_process(search) < 0)
                return -1;
        } else if (search->passes == PASSES || (search->passes && !search->pass.count)) {
            return 1;
        } else if (begin_pass(search) < 0) {
            return -1;
        }
    } while (clock_now() < deadline);
    return 0;
}

void gpu_search_add(struct gpu_search *search, const char *path, bool is_busy)
{
    struct stat status = {0};

    stat(path, &status);
    search->gpus = memory_grow(search->gpus, search->count, sizeof *search->gpus);
    search->gpus[search->count++] = (struct sought){text_copy(path), status.st_rdev, is_busy};
}

bool gpu_search_has(const struct gpu_search *search, const char *path, bool is_busy)
{
    for (size_t i = 0; i < search->count; i++)
        if (text_equal(search->gpus[i].path, path))
            return search->gpus[i].is_busy == is_busy;
    return false;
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
    for (size_t i = 0; i < search->count; i++)
        free(search->gpus[i].path);
    free(search->gpus);
    strings_free(&search->links);
    strings_free(&search->on_idle);
    strings_free(&search->on_busy);
    pids_free(&search->searched);
    pids_free(&search->pass);
    pids_free(&search->of_jobs);
    *search = (struct gpu_search){0};
}
